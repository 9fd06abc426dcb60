use std::array::from_fn;
use std::sync::LazyLock;

use super::lanes::{Bytes, LANES};

/// How an unpacked missing call reads.
pub(super) const MISSING: u8 = u8::MAX;

/// The four calls in each byte.
static UNPACKED: LazyLock<[[u8; 4]; 256]> =
    LazyLock::new(|| from_fn(|byte| from_fn(|l| [0, 1, 2, MISSING][byte >> (2 * l) & 3])));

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
        let own = |site: &[u8]| self.unpack_tile(&site[tile * self.tile_bytes()..]);
        self.bytes.chunks_exact(self.stride()).map(own).collect()
    }

    /// A byte for each call, the padding included.
    pub fn codes(&self) -> Vec<u8> {
        let tiles = self.bytes.chunks_exact(self.tile_bytes());
        tiles.map(|tile| self.unpack_tile(tile)).collect::<Vec<_>>().into_flattened()
    }

    #[inline(always)]
    fn unpack_tile(&self, bytes: &[u8]) -> Bytes {
        if self.wide {
            return from_fn(|l| bytes[l]);
        }
        let fours: [[u8; 4]; 4] = from_fn(|k| UNPACKED[usize::from(bytes[k])]);
        from_fn(|l| fours[l / 4][l % 4])
    }

    /// Stores a byte for each call, site after site, as these are stored.
    pub fn packed(&self, codes: &[u8]) -> Vec<u8> {
        let mut bytes = vec![0; codes.len() / self.rows * self.stride()];
        for (site, out) in codes.chunks(self.rows).zip(bytes.chunks_mut(self.stride())) {
            let ((tiles, rest), mut last) = (site.as_chunks::<LANES>(), [MISSING; LANES]);
            last[..rest.len()].copy_from_slice(rest);
            let each = tiles.iter().chain([&last]).zip(out.chunks_mut(self.tile_bytes()));
            each.for_each(|(&tile, out)| self.pack(tile, out));
        }
        bytes
    }

    /// Stores sixteen calls as these are stored.
    pub(super) fn pack(&self, calls: Bytes, out: &mut [u8]) {
        if self.wide {
            return out.copy_from_slice(&calls);
        }
        for (byte, four) in out.iter_mut().zip(calls.as_chunks::<4>().0) {
            // Any code with the high bit is missing. The product gathers the low bits of each.
            let word = u32::from_le_bytes(*four);
            let word = (word | word >> 7 & 0x0101_0101 | word >> 6 & 0x0202_0202) & 0x0303_0303;
            *byte = (word.wrapping_mul(0x0104_1040) >> 24) as u8;
        }
    }
}
