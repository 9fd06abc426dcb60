use std::array::from_fn;

use super::lanes::{Bytes, LANES};

/// How an unpacked missing call reads.
pub(super) const MISSING: u8 = u8::MAX;

/// Small whole numbers, site after site. A missing call has all its bits set, as has the padding
/// of each site to a multiple of sixteen individuals.
#[derive(Clone, Copy)]
pub struct Calls<'a> {
    /// The first individual is in the lowest bits.
    pub bytes: &'a [u8],
    /// The number of individuals.
    pub rows: usize,
    /// Whether a call takes eight bits, and not two.
    pub wide: bool,
}

impl<'a> Calls<'a> {
    /// The number of groups of sixteen individuals.
    pub(super) fn tiles(&self) -> usize {
        self.rows.div_ceil(LANES)
    }

    pub(super) fn tile_bytes(&self) -> usize {
        if self.wide { LANES } else { LANES / 4 }
    }

    /// The bytes of one site.
    pub fn stride(&self) -> usize {
        self.tiles() * self.tile_bytes()
    }

    /// The number of sites.
    pub fn sites(&self) -> usize {
        self.bytes.len() / self.stride()
    }

    pub(super) fn site(&self, j: usize) -> &'a [u8] {
        &self.bytes[j * self.stride()..][..self.stride()]
    }

    /// Sixteen individuals' calls at every site.
    pub(super) fn unpack(&self, tile: usize) -> Vec<Bytes> {
        let unpack = |site: &[u8]| {
            let bytes = &site[tile * self.tile_bytes()..][..self.tile_bytes()];
            if self.wide {
                return from_fn(|l| bytes[l]);
            }
            from_fn(|l| bytes[l / 4] >> (l % 4 * 2) & 3).map(|x| if x == 3 { MISSING } else { x })
        };
        self.bytes.chunks_exact(self.stride()).map(unpack).collect()
    }

    /// Stores sixteen calls as these are stored.
    pub(super) fn pack(&self, calls: Bytes, out: &mut [u8]) {
        if self.wide {
            return out.copy_from_slice(&calls);
        }
        for (byte, four) in out.iter_mut().zip(calls.as_chunks::<4>().0) {
            *byte = four.iter().rev().fold(0, |byte, call| byte << 2 | call & 3);
        }
    }
}
