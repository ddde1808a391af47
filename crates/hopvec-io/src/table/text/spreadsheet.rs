//! Escapes names in `.csv` files against spreadsheet formula injection.

/// Returns whether `name` needs a leading apostrophe. A name that already looks escaped gets
/// another one, so that unescaping is lossless.
pub fn needs_escape(name: &str) -> bool {
    let unescaped = name.trim_start_matches('\'');
    let is_number = || unescaped.parse::<f64>().is_ok_and(f64::is_finite);
    unescaped.trim_start_matches(['\t', '\r', '\n', ' ']).starts_with(['=', '+', '-', '@'])
        && !is_number()
}

#[inline]
pub fn is_escaped(cell: &str) -> bool {
    cell.starts_with('\'') && needs_escape(cell)
}
