//! Escaping for HTML and SVG, and the template of an HTML document.

use std::borrow::Cow;

/// Escapes element content or a quoted attribute. Characters that XML forbids become U+FFFD.
pub fn escape_text(text: &str) -> String {
    let is_forbidden =
        |c: char| c.is_control() && !"\t\n".contains(c) || "\u{fffe}\u{ffff}".contains(c);
    quick_xml::escape::escape(text).replace(is_forbidden, "\u{fffd}")
}

/// Truncates to `max_chars` in the middle, because long names often differ only in their suffix.
pub fn truncate_middle(text: &str, max_chars: usize) -> Cow<'_, str> {
    let char_count = text.chars().count();
    if char_count <= max_chars {
        return text.into();
    }
    let suffix_length = max_chars / 3;
    let prefix = text.chars().take(max_chars - suffix_length - 1);
    prefix.chain(['…']).chain(text.chars().skip(char_count - suffix_length)).collect()
}

/// Renders an HTML document whose content security policy blocks all network requests.
pub fn render_document(title: &str, style: &str, body: &str) -> String {
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{}</title>
<style>{}{style}</style>
{body}
</html>
"#,
        escape_text(title),
        include_str!("page/theme.css"),
    )
}

/// Wraps `page` in a sandboxed iframe, so that it cannot access its host, such as a notebook.
pub fn wrap_in_iframe(page: &str, height: u32) -> String {
    // A double-quoted attribute needs only these escapes. Full escaping would add 50% to a map.
    let page = page.replace('&', "&amp;").replace('"', "&quot;");
    format!(
        r#"<iframe title="hopvec" sandbox="allow-scripts" style="width:100%;height:{height}px;border:1px solid #8884;box-sizing:border-box" srcdoc="{page}"></iframe>"#
    )
}
