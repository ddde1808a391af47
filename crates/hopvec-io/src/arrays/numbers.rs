//! Decodes the binary numbers of .npz and .mat files.

/// A numeric type and its size in bytes.
#[derive(Clone, Copy)]
pub enum NumberType {
    Int(u64),
    Uint(u64),
    Float(u64),
}

/// Converts `value` to an index. A negative or oversized value gives `u32::MAX`, which fails every
/// bounds check.
pub fn to_index(value: f64) -> u32 {
    if value >= 0.0 { value as u32 } else { u32::MAX }
}

/// Appends the numbers in `bytes` to `values`, mapped by `convert`. Returns `None` for an
/// unsupported size.
pub fn decode_numbers<T>(
    number_type: NumberType,
    is_big_endian: bool,
    bytes: &[u8],
    convert: impl Fn(f64) -> T,
    values: &mut Vec<T>,
) -> Option<()> {
    macro_rules! read {
        ($primitive:ty) => {{
            let items = bytes.as_chunks().0.iter();
            if is_big_endian {
                values.extend(items.map(|&item| convert(<$primitive>::from_be_bytes(item) as f64)));
            } else {
                values.extend(items.map(|&item| convert(<$primitive>::from_le_bytes(item) as f64)));
            }
        }};
    }
    match number_type {
        NumberType::Int(1) => read!(i8),
        NumberType::Int(2) => read!(i16),
        NumberType::Int(4) => read!(i32),
        NumberType::Int(8) => read!(i64),
        NumberType::Uint(1) => read!(u8),
        NumberType::Uint(2) => read!(u16),
        NumberType::Uint(4) => read!(u32),
        NumberType::Uint(8) => read!(u64),
        NumberType::Float(2) => {
            let decode =
                if is_big_endian { half::f16::from_be_bytes } else { half::f16::from_le_bytes };
            values.extend(bytes.as_chunks().0.iter().map(|&item| convert(decode(item).into())));
        }
        NumberType::Float(4) => read!(f32),
        NumberType::Float(8) => read!(f64),
        _ => return None,
    }
    Some(())
}
