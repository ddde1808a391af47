//! The XML event reader that GraphML and GEXF share.

use std::borrow::Cow;

use hopvec_core::{Error, Result};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::options::ReadOptions;
use crate::source::Source;
use crate::text::{TextDocument, TextReader, find_encoding};

const MAX_DEPTH: usize = 256;

pub enum XmlEvent<'a> {
    Open(&'a str, Element<'a>),
    /// The element name, and the text since the previous tag.
    Close(&'a str, &'a str),
}

pub struct Element<'a>(&'a BytesStart<'a>);

impl<'a> Element<'a> {
    pub fn get(&self, name: &str) -> Result<Option<Cow<'a, str>>> {
        let attribute = self.0.try_get_attribute(name).map_err(malformed_xml_error)?;
        attribute
            .map(|attribute| {
                attribute.normalized_value(XmlVersion::Implicit1_0).map_err(malformed_xml_error)
            })
            .transpose()
    }

    pub fn require(&self, name: &str) -> Result<Cow<'a, str>> {
        let value = self.get(name)?.filter(|value| !value.is_empty());
        value.ok_or_else(|| Error::data(format!("the attribute {name:?} is missing; add it")))
    }

    pub fn has_value(&self, name: &str, value: &str) -> Result<bool> {
        Ok(self.get(name)?.is_some_and(|actual| actual.eq_ignore_ascii_case(value)))
    }
}

/// Decodes `source` with the `encoding` option, or else the encoding in its XML declaration.
pub fn decode(source: Source, options: &ReadOptions) -> Result<TextDocument> {
    let declared = match Reader::from_reader(&source.head[..]).read_event() {
        Ok(Event::Decl(declaration)) => {
            declaration.encoding().and_then(|label| label.ok()).map(String::from)
        }
        _ => None,
    };
    // A declaration that parses as ASCII cannot be UTF-16, whatever encoding it states.
    let declared = declared
        .filter(|label| find_encoding(label).is_ok_and(|encoding| encoding.is_ascii_compatible()));
    TextReader::new(source, options.table.encoding.as_deref().or(declared.as_deref()))?
        .into_document()
}

/// Calls `visit` at the start and end of each element. Entities that the file defines are never
/// expanded.
pub fn visit_elements(
    document: &TextDocument,
    mut visit: impl FnMut(XmlEvent) -> Result<()>,
) -> Result<()> {
    let mut reader = Reader::from_str(&document.text);
    reader.config_mut().expand_empty_elements = true;
    let mut depth = 0;
    let mut text = String::new();
    loop {
        let mut process_event = || {
            match reader.read_event().map_err(malformed_xml_error)? {
                Event::Start(_) if depth == MAX_DEPTH => {
                    return Err(Error::data("elements are nested 256 deep, which is the limit"));
                }
                Event::Start(start) => {
                    depth += 1;
                    text.clear();
                    visit(XmlEvent::Open(start.local_name().into_inner(), Element(&start)))?;
                }
                Event::End(end) => {
                    depth -= 1;
                    visit(XmlEvent::Close(end.local_name().into_inner(), &text))?;
                    text.clear();
                }
                Event::Text(part) => text += &part.xml10_content(),
                Event::CData(part) => text += &part.xml10_content(),
                Event::GeneralRef(name) => {
                    text += &quick_xml::escape::unescape(&format!("&{};", name.xml10_content()))
                        .map_err(malformed_xml_error)?
                }
                Event::Eof if depth > 0 => {
                    return Err(malformed_xml_error("the file ends inside an element"));
                }
                Event::Eof => return Ok(false),
                _ => {}
            }
            Ok(true)
        };
        if !process_event().map_err(|error| {
            error.with_location(document.location_at(reader.buffer_position() as usize))
        })? {
            return Ok(());
        }
    }
}

fn malformed_xml_error(cause: impl std::fmt::Display) -> Error {
    Error::data(format!("the XML is malformed ({cause}); fetch or save the file again"))
}
