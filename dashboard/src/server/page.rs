//! The page's files, which are built into the program.

use web::Response;

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../page/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = embed![
    "axes.js",
    "connection.js",
    "dom.js",
    "format.js",
    "icon.svg",
    "index.html",
    "main.js",
    "panels/distribution.js",
    "panels/heatmap.js",
    "panels/incidents.js",
    "panels/overview.js",
    "panels/rate.js",
    "panels/timeline.js",
    "panels/trial.js",
    "plot.js",
    "state.js",
    "style/charts.css",
    "style/incidents.css",
    "style/layout.css",
    "style/theme.css"
];

pub(super) fn file(path: &str) -> Option<Response> {
    let wanted = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    let &(name, content) = FILES.iter().find(|(name, _)| *name == wanted)?;
    let content_type = match name.rsplit('.').next()? {
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    };
    Some(Response::ok(content_type, content.into()))
}
