//! The page's files, which are built into the program.

use web::Response;

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../page/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = embed!["index.html"];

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
