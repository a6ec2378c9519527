//! Writing a typed reply a chunk at a time.
//!
//! A reply can be far larger than memory allows, or take longer than other rooms can wait. Such a
//! reply holds its long members as [`Deferred`], which only say where their content comes from. serde
//! writes the reply around them, and a [`JsonStream`] then has each one filled in, a slice at a time.

use std::{borrow::Cow, collections::VecDeque, io, marker::PhantomData};

use quorate_base::error::{ApiError, Result};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, Serializer, de::DeserializeOwned};
use serde_json::ser::{CompactFormatter, Formatter};

/// Stands on both sides of a source. JSON text never holds it unescaped.
const MARK: u8 = 0;

/// A member of type `T` that is written later.
pub struct Deferred<T>(Vec<u8>, PhantomData<T>);

impl<T> Deferred<T> {
    /// Its source calls [`Output::value`] once.
    pub fn value(source: &impl Serialize) -> Result<Self> {
        Self::between(source, |_| Ok(()), |_| Ok(()))
    }

    fn between(
        source: &impl Serialize,
        open: fn(&mut Vec<u8>) -> io::Result<()>,
        close: fn(&mut Vec<u8>) -> io::Result<()>,
    ) -> Result<Self> {
        let mut marked = Vec::with_capacity(64);
        open(&mut marked).map_err(ApiError::fault)?;
        marked.push(MARK);
        serde_json::to_writer(&mut marked, source)?;
        marked.push(MARK);
        close(&mut marked).map_err(ApiError::fault)?;
        Ok(Self(marked, PhantomData))
    }
}

impl<T> Deferred<Vec<T>> {
    /// Its source calls [`Output::item`] for each item.
    pub fn list(source: &impl Serialize) -> Result<Self> {
        Self::between(
            source,
            |it| CompactFormatter.begin_array(it),
            |it| CompactFormatter.end_array(it),
        )
    }
}

impl Deferred<String> {
    /// Its source calls [`Output::plain_text`] for each part.
    pub fn text(source: &impl Serialize) -> Result<Self> {
        Self::between(
            source,
            |it| CompactFormatter.begin_string(it),
            |it| CompactFormatter.end_string(it),
        )
    }
}

impl<T> Serialize for Deferred<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<T: JsonSchema> JsonSchema for Deferred<T> {
    fn inline_schema() -> bool {
        T::inline_schema()
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn schema_id() -> Cow<'static, str> {
        T::schema_id()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}

/// Compact JSON, in which a [`Deferred`] leaves its marks. Nothing else in a reply is bytes.
struct Marking;

impl Formatter for Marking {
    fn write_byte_array<W: ?Sized + io::Write>(
        &mut self,
        out: &mut W,
        marked: &[u8],
    ) -> io::Result<()> {
        out.write_all(marked)
    }
}

fn write_marked(value: &impl Serialize, out: &mut Vec<u8>) -> Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(out, Marking))?)
}

/// Writes a string's content, escaped, with no quotation marks around it.
struct Unquoted;

impl Formatter for Unquoted {
    fn begin_string<W: ?Sized + io::Write>(&mut self, _: &mut W) -> io::Result<()> {
        Ok(())
    }

    fn end_string<W: ?Sized + io::Write>(&mut self, _: &mut W) -> io::Result<()> {
        Ok(())
    }
}

/// One piece of an envelope whose only deferred member is a text that comes in pieces.
pub fn text_piece(
    envelope: &impl Serialize,
    text: &str,
    is_first: bool,
    is_last: bool,
) -> Result<String> {
    let mut marked = Vec::new();
    write_marked(envelope, &mut marked)?;
    let mut parts = marked.split(|byte| *byte == MARK);
    let mut piece = parts.next().filter(|_| is_first).unwrap_or_default().to_vec();
    text.serialize(&mut serde_json::Serializer::with_formatter(&mut piece, Unquoted))?;
    piece.extend(parts.next_back().filter(|_| is_last).unwrap_or_default());
    String::from_utf8(piece).map_err(ApiError::fault)
}

/// The part of a reply that has not been sent. `S` is the type of its sources.
pub struct JsonStream<S> {
    pieces: VecDeque<Piece<S>>,
    sent: usize,
}

enum Piece<S> {
    Text(Vec<u8>),
    Source { source: S, has_items: bool },
}

/// Where a source writes one slice.
pub struct Output {
    bytes: Vec<u8>,
    has_items: bool,
    sent: usize,
}

impl Output {
    /// The item may itself have deferred members.
    pub fn item(&mut self, item: &impl Serialize) -> Result<()> {
        let is_first = !std::mem::replace(&mut self.has_items, true);
        CompactFormatter.begin_array_value(&mut self.bytes, is_first).map_err(ApiError::fault)?;
        self.value(item)
    }

    pub fn value(&mut self, value: &impl Serialize) -> Result<()> {
        write_marked(value, &mut self.bytes)
    }

    /// For text that needs no escaping.
    pub fn plain_text(&mut self, text: &str) -> Result<()> {
        CompactFormatter.write_string_fragment(&mut self.bytes, text).map_err(ApiError::fault)
    }

    pub fn has_items(&self) -> bool {
        self.has_items
    }

    pub fn slice_bytes(&self) -> usize {
        self.bytes.len()
    }

    /// The length of the reply up to here.
    pub fn reply_bytes(&self) -> usize {
        self.sent + self.bytes.len()
    }
}

impl<S: DeserializeOwned> JsonStream<S> {
    pub fn new(reply: &impl Serialize) -> Result<Self> {
        let (mut stream, mut marked) = (Self { pieces: VecDeque::new(), sent: 0 }, Vec::new());
        write_marked(reply, &mut marked)?;
        stream.prepend(marked)?;
        Ok(stream)
    }

    pub fn is_done(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Puts a chunk back, to be sent first.
    pub fn unread(&mut self, chunk: String) {
        self.sent -= chunk.len();
        self.pieces.push_front(Piece::Text(chunk.into_bytes()));
    }

    /// `fill` writes one slice of a source, and returns the rest. A chunk ends at about `bytes`, or
    /// once `slices` have been filled, which bounds its time where slices have little to show.
    pub fn next_chunk(
        &mut self,
        bytes: usize,
        mut slices: usize,
        mut fill: impl FnMut(S, &mut Output) -> Result<Option<S>>,
    ) -> Result<String> {
        let mut chunk = Vec::new();
        while chunk.len() < bytes
            && slices > 0
            && let Some(piece) = self.pieces.pop_front()
        {
            match piece {
                Piece::Text(text) if chunk.is_empty() => chunk = text,
                Piece::Text(text) => chunk.extend(text),
                Piece::Source { source, has_items } => {
                    slices -= 1;
                    let sent = self.sent + chunk.len();
                    let mut output = Output { bytes: Vec::new(), has_items, sent };
                    if let Some(source) = fill(source, &mut output)? {
                        self.pieces
                            .push_front(Piece::Source { source, has_items: output.has_items });
                    }
                    self.prepend(output.bytes)?;
                }
            }
        }
        self.sent += chunk.len();
        String::from_utf8(chunk).map_err(ApiError::fault)
    }

    fn prepend(&mut self, marked: Vec<u8>) -> Result<()> {
        if !marked.contains(&MARK) {
            self.pieces.push_front(Piece::Text(marked));
            return Ok(());
        }
        for (place, part) in marked.rsplit(|byte| *byte == MARK).enumerate() {
            self.pieces.push_front(match place % 2 {
                0 => Piece::Text(part.to_vec()),
                _ => Piece::Source { source: serde_json::from_slice(part)?, has_items: false },
            });
        }
        Ok(())
    }
}
