//! Gets images out of their containers, under names that are safe anywhere.

use crate::bytes::pool::Pool;
use crate::image;
use crate::model::{Image, ImageId, Inventory};
use crate::scan::{Reopener, Route};

const LONGEST_PART: usize = 40;

/// `libdemo-003-gfx90a_xnack-.hsaco`. The number is the image's place among all, so no two are equal.
pub fn file_name(inventory: &Inventory, index: ImageId) -> String {
    let image = &inventory.images[index];
    let file = &inventory.nodes[inventory.file_node(image.node)].label;
    let stem = file
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .split('.')
        .find(|part| !part.is_empty())
        .unwrap_or_default();
    let format = image::ALL
        .iter()
        .find(|format| format.name == inventory.nodes[image.node].format);
    let name = format!(
        "{}-{:03}-{}.{}",
        safe(stem),
        index.into_raw().into_u32() + 1,
        safe(&image.target.to_string()),
        format.map_or("bin", |format| format.extension)
    );
    name.trim_start_matches('-').into()
}

fn safe(text: &str) -> String {
    text.chars()
        .take(LONGEST_PART)
        .map(|c| {
            if c.is_ascii_alphanumeric() || "+-".contains(c) {
                c
            } else {
                '_'
            }
        })
        .collect()
}

/// Gives `keep` the name and the unpacked bytes of each image at `indexes`.
pub fn each(
    inventory: &Inventory,
    indexes: &[ImageId],
    mut keep: impl FnMut(String, &[u8]) -> Result<(), String>,
) -> Result<(), String> {
    let pool = Pool::default();
    let mut reopener = Reopener::new(&pool);
    for &index in indexes {
        let Image { node, .. } = inventory.images[index];
        let bytes = reopener
            .open(&Route::to(inventory, node))
            .map_err(|fault| format!("{}: {}", inventory.location(node), fault.cause()))?;
        // A fatbin pads PTX with NULs, which no editor wants.
        let end = memchr::memchr(0, bytes)
            .filter(|&end| end > 8 && image::is_text(bytes))
            .unwrap_or(bytes.len());
        keep(file_name(inventory, index), &bytes[..end])?;
    }
    Ok(())
}
