//! Rasterizes a map's SVG to PNG.

use hopvec_core::{Error, Result};
use resvg::{tiny_skia, usvg};

use crate::map::Map;

/// Gives more than 300 dpi at page width.
const SCALE_FACTOR: f32 = 3.0;

impl Map {
    /// Glyphs that the embedded font lacks, such as CJK characters, come from the system fonts.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let build_error = |cause: &dyn std::fmt::Display| {
            Error::data(format!(
                "cannot render the PNG ({cause}); lower `max_nodes`, or write an .svg file"
            ))
        };
        let fonts = usvg::FontdbResolver::new(|| {
            let mut fonts = usvg::fontdb::Database::new();
            fonts.load_font_data(dejavu::sans::regular().to_vec());
            fonts.load_system_fonts();
            fonts
        });
        let resolvers = usvg::Resolvers { font: &fonts, ..Default::default() };
        let tree = usvg::Tree::from_str(&self.to_svg(), &Default::default(), &resolvers)
            .map_err(|cause| build_error(&cause))?;
        let [width, height] = [tree.size().width(), tree.size().height()]
            .map(|length| (length * SCALE_FACTOR) as u32);
        let mut image = tiny_skia::Pixmap::new(width, height)
            .ok_or_else(|| build_error(&format!("{width} x {height} pixels is too large")))?;
        let transform = tiny_skia::Transform::from_scale(SCALE_FACTOR, SCALE_FACTOR);
        resvg::render(&tree, transform, &mut image.as_mut());
        image.encode_png().map_err(|cause| build_error(&cause))
    }
}
