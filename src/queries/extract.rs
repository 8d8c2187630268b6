//! Gets images out of their containers, under names that are safe anywhere.

use crate::base::bytes::Fault;
use crate::base::bytes::pool::Pool;
use crate::base::wording;
use crate::formats::image;
use crate::model::{CodeSource, FailedCall, ImageId, Inventory, NodeId};
use crate::scan::{Reopener, Route};

/// The most characters that a file's name takes over from a path or from a target.
const MAX_PART_LENGTH: usize = 40;

/// A name such as `libdemo-003-gfx90a_xnack-.hsaco`. The number is the image's place among all
/// images, so no two names are equal.
pub fn file_name(inventory: &Inventory, id: ImageId) -> String {
    let image = &inventory.images[id];
    let file = &inventory.nodes[inventory.file_node(image.node)];
    let stem = safe(stem(&file.label));
    let number = id.into_raw().into_u32() + 1;
    let target = safe(&image.target.to_string());

    let format_name = inventory.nodes[image.node].format;
    let format = image::ALL.iter().find(|format| format.name == format_name);
    let extension = format.map_or("bin", |format| format.extension);

    // A name that starts with a dash would be taken for a flag.
    let name = format!("{stem}-{number:03}-{target}.{extension}");
    name.trim_start_matches('-').into()
}

/// A file's name without its folder and its extensions.
fn stem(path: &str) -> &str {
    let name = wording::file_name(path);
    let mut parts = name.split('.');
    parts.find(|part| !part.is_empty()).unwrap_or_default()
}

/// The start of `text`, with `_` for each character that a shell or a file system might mind.
fn safe(text: &str) -> String {
    let mut safe = String::new();
    for character in text.chars().take(MAX_PART_LENGTH) {
        let is_safe = character.is_ascii_alphanumeric() || "+-".contains(character);
        safe.push(if is_safe { character } else { '_' });
    }
    safe
}

/// Gives `keep` the name and the unpacked bytes of each of the images.
pub fn each(
    inventory: &Inventory,
    images: &[ImageId],
    mut keep: impl FnMut(String, &[u8]) -> Result<(), String>,
) -> Result<(), String> {
    let named = images
        .iter()
        .map(|&id| (inventory.images[id].node, file_name(inventory, id)));
    each_node(inventory, named, |name, bytes| keep(name, unpadded(bytes)))
}

/// The same for the code of each call, whole and as the runtime was given it.
pub fn each_module(
    inventory: &Inventory,
    calls: &[FailedCall],
    keep: impl FnMut(String, &[u8]) -> Result<(), String>,
) -> Result<(), String> {
    let mut named: Vec<(NodeId, String)> = Vec::new();
    for code in calls.iter().flat_map(|call| &call.code) {
        let Some(node) = code
            .node
            .filter(|node| named.iter().all(|(known, _)| known != node))
        else {
            continue;
        };
        let file = inventory.file_node(node);
        let label = &inventory.nodes[file].label;
        let ending = match (code.source, label.rsplit_once('.')) {
            (CodeSource::File, Some((_, ending))) => safe(ending),
            (CodeSource::File | CodeSource::Memory, _) => "bin".into(),
            // A whole library is no module.
            _ if node == file => continue,
            _ => "bin".into(),
        };
        named.push((
            node,
            format!("{}-{}.{ending}", named.len() + 1, safe(stem(label))),
        ));
    }
    each_node(inventory, named, keep)
}

fn each_node(
    inventory: &Inventory,
    named: impl IntoIterator<Item = (NodeId, String)>,
    mut keep: impl FnMut(String, &[u8]) -> Result<(), String>,
) -> Result<(), String> {
    let pool = Pool::default();
    let mut reopener = Reopener::new(&pool);
    for (node, name) in named {
        let describe = |fault: Fault| format!("{}: {}", inventory.location(node), fault.cause);

        let route = Route::to(inventory, node);
        let bytes = reopener.open(&route).map_err(describe)?;
        let kept = keep(name, bytes);
        // A file that changed meanwhile is the better explanation if both have failed.
        reopener.expect_unchanged().map_err(describe)?;
        kept?;
    }
    Ok(())
}

/// A fatbin pads PTX with NULs, which no editor wants. In UTF-16 they are a part of the text.
fn unpadded(image: &[u8]) -> &[u8] {
    if image.first().is_some_and(u8::is_ascii)
        && image::is_text(image)
        && let Some(end) = memchr::memchr(0, image)
    {
        return &image[..end];
    }
    image
}
