//! Changing how every value within a document is read.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor},
};

/// A `u32` or `u64` takes any number without a fraction. JSON has one kind of number, and JSON Schema
/// counts `1.0` as an integer. Clients that hold numbers as doubles write it that way, while serde's
/// integers refuse it.
pub(crate) const WHOLE_NUMBERS: u8 = 0;
/// A struct is read only from an object. Serde would also take an array of its fields, which no other
/// reader of the same JSON would understand, and the code for which weighs on the verifier's page.
const OBJECTS_ONLY: u8 = 1;

/// Wraps a deserializer so that it follows one of the rules above. It wraps each visitor and seed in
/// turn, to reach into structs, maps, sequences and options.
pub(crate) struct Adapter<T, const RULE: u8>(pub T);

/// `serde_json::from_str`, except that an array does not pass for a struct.
pub fn from_json<'de, T: Deserialize<'de>>(json: &'de str) -> serde_json::Result<T> {
    let mut parser = serde_json::Deserializer::from_str(json);
    let value = T::deserialize(Adapter::<_, OBJECTS_ONLY>(&mut parser))?;
    parser.end().map(|()| value)
}

macro_rules! forward {
    ($($method:ident($($argument:ident: $type:ty),*))*; $wrap:expr) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, D::Error> {
            self.0.$method($($argument,)* $wrap(visitor))
        }
    )*};
}

type Names = &'static [&'static str];

impl<'de, D: Deserializer<'de>, const RULE: u8> Deserializer<'de> for Adapter<D, RULE> {
    type Error = D::Error;

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match RULE {
            WHOLE_NUMBERS => self.deserialize_u64(visitor),
            _ => self.0.deserialize_u32(visitor),
        }
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        if RULE != WHOLE_NUMBERS {
            return self.0.deserialize_u64(visitor);
        }
        match f64::deserialize(self.0) {
            Ok(number) if number as u64 as f64 == number => visitor.visit_u64(number as u64),
            _ => Err(Error::custom("must be a whole number, from 0")),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        match RULE {
            OBJECTS_ONLY => self.deserialize_map(visitor),
            _ => self.0.deserialize_struct(name, fields, Adapter::<_, RULE>(visitor)),
        }
    }

    forward! {
        deserialize_option() deserialize_seq() deserialize_map();
        Adapter::<_, RULE>
    }

    forward! {
        deserialize_any() deserialize_bool() deserialize_char() deserialize_str()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64()
        deserialize_u8() deserialize_u16() deserialize_f32() deserialize_f64()
        deserialize_string() deserialize_bytes() deserialize_byte_buf() deserialize_unit()
        deserialize_identifier() deserialize_ignored_any() deserialize_tuple(length: usize)
        deserialize_unit_struct(name: &'static str) deserialize_newtype_struct(name: &'static str)
        deserialize_tuple_struct(name: &'static str, length: usize)
        deserialize_enum(name: &'static str, variants: Names);
        std::convert::identity
    }
}

impl<'de, V: Visitor<'de>, const RULE: u8> Visitor<'de> for Adapter<V, RULE> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.expecting(f)
    }

    fn visit_none<E: Error>(self) -> Result<V::Value, E> {
        self.0.visit_none()
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        self.0.visit_some(Adapter::<_, RULE>(inner))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<V::Value, A::Error> {
        self.0.visit_seq(Adapter::<_, RULE>(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<V::Value, A::Error> {
        self.0.visit_map(Adapter::<_, RULE>(members))
    }
}

impl<'de, A: SeqAccess<'de>, const RULE: u8> SeqAccess<'de> for Adapter<A, RULE> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.0.next_element_seed(Adapter::<_, RULE>(seed))
    }
}

impl<'de, A: MapAccess<'de>, const RULE: u8> MapAccess<'de> for Adapter<A, RULE> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.0.next_key_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.0.next_value_seed(Adapter::<_, RULE>(seed))
    }
}

impl<'de, S: DeserializeSeed<'de>, const RULE: u8> DeserializeSeed<'de> for Adapter<S, RULE> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, inner: D) -> Result<S::Value, D::Error> {
        self.0.deserialize(Adapter::<_, RULE>(inner))
    }
}
