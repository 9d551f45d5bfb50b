//! How a long list is written in a certificate: as its JSON, deflated and in base64.

use crate::base::{limits, memory};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, SeqAccess, Visitor};
use serde::ser::{self, Serialize, Serializer};
use std::io::{self, Read};
use std::marker::PhantomData;

/// A list of up to so many entries stays readable.
const PLAIN_ENTRIES: usize = 4096;
/// An entry in memory takes at most so many times the bytes of its JSON.
const GROWTH: u64 = 12;

pub fn serialize<T: Serialize, S: Serializer>(list: &[T], out: S) -> Result<S::Ok, S::Error> {
    if list.len() <= PLAIN_ENTRIES {
        return list.serialize(out);
    }
    out.serialize_str(&pack(list).map_err(ser::Error::custom)?)
}

pub fn deserialize<'de, T: DeserializeOwned, D: Deserializer<'de>>(
    source: D,
) -> Result<Vec<T>, D::Error> {
    source.deserialize_any(Either(PhantomData))
}

fn require_room(json: &[u8]) -> io::Result<()> {
    match json.len() as u64 <= limits::JSON_BYTES {
        true => Ok(()),
        false => Err(io::Error::other(format!(
            "a tree passes the limit of {} MiB when it is unpacked",
            limits::JSON_BYTES >> 20
        ))),
    }
}

fn pack<T: Serialize>(list: &[T]) -> io::Result<String> {
    let json = serde_json::to_vec(list)?;
    require_room(&json)?;
    let mut bytes = Vec::new();
    DeflateEncoder::new(json.as_slice(), Compression::default()).read_to_end(&mut bytes)?;
    Ok(BASE64_STANDARD.encode(bytes))
}

fn unpack<T: DeserializeOwned>(text: &str) -> io::Result<Vec<T>> {
    let bytes = BASE64_STANDARD.decode(text).map_err(io::Error::other)?;
    let mut json = Vec::new();
    DeflateDecoder::new(bytes.as_slice()).take(limits::JSON_BYTES + 1).read_to_end(&mut json)?;
    require_room(&json)?;
    memory::claim(GROWTH * json.len() as u64, "the tree").map_err(io::Error::other)?;
    Ok(serde_json::from_slice(&json)?)
}

struct Either<T>(PhantomData<T>);

impl<'de, T: DeserializeOwned> Visitor<'de> for Either<T> {
    type Value = Vec<T>;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a list, plain or packed")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, entries: A) -> Result<Vec<T>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(entries))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
        unpack(text).map_err(|cause| E::custom(format!("a packed tree cannot be read: {cause}")))
    }
}
