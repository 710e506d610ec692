//! Who may call. With no token, the danger is a web page in the user's own browser, which can reach loopback.

use std::net::IpAddr;

use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};

use crate::reply::Reply;

pub(crate) fn admit(headers: &HeaderMap, token: Option<&str>) -> Result<(), Reply> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    if let Some(token) = token {
        let sent = text(AUTHORIZATION).and_then(|value| value.split_once(' '));
        let sent =
            sent.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
        // Hashes compare in constant time.
        return match sent.is_some_and(|sent| blake3::hash(sent.as_bytes()) == blake3::hash(token.as_bytes()))
        {
            true => Ok(()),
            false => {
                Err(Reply::error(StatusCode::UNAUTHORIZED, "Unauthorized", "send the server's bearer token"))
            }
        };
    }
    let forbidden = |message| Err(Reply::error(StatusCode::FORBIDDEN, "Forbidden", message));
    match (text(HOST).filter(|host| is_loopback(host)), text(ORIGIN)) {
        (None, _) => forbidden("the Host header has to name this machine's loopback address"),
        (host, Some(origin)) if origin.strip_prefix("http://") != host => {
            forbidden("calls from other origins are refused")
        }
        _ => Ok(()),
    }
}

fn is_loopback(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host().trim_matches(['[', ']']);
    name.eq_ignore_ascii_case("localhost")
        || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
