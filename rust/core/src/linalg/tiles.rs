//! Cutting a matrix into tiles that don't depend on the thread count.

use faer::MatMut;
use rayon::prelude::*;

use crate::Result;
use crate::runtime::checkpoint;

/// A part of a matrix, with the row or column at which it starts.
pub(crate) type Tile<'a, T> = (usize, MatMut<'a, T>);

pub(crate) fn row_tiles<T>(mut rest: MatMut<'_, T>, height: usize) -> Vec<Tile<'_, T>> {
    let mut tiles = Vec::new();
    while rest.nrows() > 0 {
        let rows = height.min(rest.nrows());
        let (tile, below) = rest.split_at_row_mut(rows);
        tiles.push((tiles.len() * height, tile));
        rest = below;
    }
    tiles
}

pub(crate) fn column_tiles<T>(matrix: MatMut<'_, T>, width: usize) -> Vec<Tile<'_, T>> {
    let tiles = row_tiles(matrix.transpose_mut(), width);
    tiles.into_iter().map(|(start, tile)| (start, tile.transpose_mut())).collect()
}

/// Runs `work` on every tile, in parallel, unless the job is cancelled.
pub(crate) fn for_each_tile<P: Send>(
    tiles: Vec<(usize, P)>,
    work: impl Fn(usize, P) -> Result<()> + Sync,
) -> Result<()> {
    tiles.into_par_iter().with_max_len(1).try_for_each(|(start, tile)| {
        checkpoint()?;
        work(start, tile)
    })
}
