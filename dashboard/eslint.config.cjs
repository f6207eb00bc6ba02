const { configs } = require("@eslint/js");

const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];

module.exports = [
  configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "max-len": ["error", 100],
      "no-eval": "error",
      "no-restricted-properties": ["error", ...markupSinks.map((property) => ({ property }))],
      // tsc checks names, and knows the browser's.
      "no-undef": "off",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
