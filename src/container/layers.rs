//! Container images, as `docker save` and OCI tools write them into a tar archive.

use std::ops::Range;

use foldhash::HashMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Child, Children, Role};
use crate::bytes::{Fault, Parsed};

/// No index or manifest comes near this.
const LARGEST_MANIFEST: usize = 4 << 20;
const MAX_MANIFESTS: usize = 1000;

/// An entry of Docker's `manifest.json`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct DockerImage {
    repo_tags: Option<Vec<String>>,
    layers: Vec<String>,
}

/// OCI's index, which lists manifests, or a manifest, which lists layers.
#[derive(Deserialize)]
struct OciDocument {
    #[serde(default)]
    manifests: Vec<Descriptor>,
    #[serde(default)]
    layers: Vec<Descriptor>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    media_type: String,
    digest: String,
}

struct Image {
    tag: Option<String>,
    /// Their paths in the archive, the lowest first.
    layers: Vec<String>,
}

struct Archive<'a> {
    data: &'a [u8],
    members: HashMap<&'a str, Range<usize>>,
}

/// If the files of a tar archive are those of container images, puts the layers in their place.
pub fn replace_files(data: &[u8], children: &mut Children) {
    let is_index = |child: &Child| child.label == "manifest.json" || child.label == "oci-layout";
    if !children.list.iter().any(is_index) {
        return;
    }
    let members = children
        .list
        .iter()
        .map(|child| (child.label.as_str(), child.extent.range.clone()));
    let archive = Archive {
        data,
        members: members.collect(),
    };

    let mut images = Vec::new();
    for mut image in archive
        .docker_images()
        .or_else(|| archive.oci_images())
        .unwrap_or_default()
    {
        // Docker writes a link for a layer that it has written before.
        image.layers.retain(|path| !children.links.contains(path));
        let ranges: Vec<_> = image
            .layers
            .iter()
            .map(|path| archive.members.get(path.as_str()).cloned())
            .collect();
        images.push((image.tag, ranges));
    }
    if images.is_empty() {
        return;
    }

    children.list.clear();
    children.links.clear();
    if let [(_, ranges)] = images.as_slice() {
        children.list = layers(ranges);
        return;
    }
    for (tag, ranges) in images {
        let label = tag.unwrap_or_else(|| children.next_label("image"));
        let mut child = Child::new(Role::File, label, 0..data.len());
        child.lister = Some(Box::new(move |_, children| add_layers(&ranges, children)));
        children.list.push(child);
    }
}

/// Whether a manifest, which often comes last in its archive, may turn this member into a layer.
pub fn may_be_layer(member: &Child) -> bool {
    member.label.starts_with("blobs/") || member.label.contains(".tar")
}

fn add_layers(ranges: &[Option<Range<usize>>], children: &mut Children) -> Parsed<()> {
    layers(ranges)
        .into_iter()
        .try_for_each(|layer| children.add(layer))
}

fn layers(ranges: &[Option<Range<usize>>]) -> Vec<Child> {
    let mut layers = Vec::new();
    for (index, range) in ranges.iter().enumerate() {
        let range = range
            .clone()
            .ok_or(Fault::unreadable("the archive lacks this layer"));
        let mut layer = Child::listed(Role::Member, format!("layer {}", index + 1), range);
        layer.is_layer = true;
        layers.push(layer);
    }
    layers
}

impl Archive<'_> {
    fn json<T: DeserializeOwned>(&self, path: &str) -> Option<T> {
        let range = self
            .members
            .get(path)
            .filter(|range| range.len() <= LARGEST_MANIFEST)?;
        serde_json::from_slice(&self.data[range.clone()]).ok()
    }

    fn docker_images(&self) -> Option<Vec<Image>> {
        let images: Vec<DockerImage> = self.json("manifest.json")?;
        let image = |image: DockerImage| Image {
            tag: image.repo_tags.and_then(|tags| tags.into_iter().next()),
            layers: image.layers,
        };
        Some(images.into_iter().take(MAX_MANIFESTS).map(image).collect())
    }

    /// An index may list platforms that were not saved, and attestations, which hold no files.
    fn oci_images(&self) -> Option<Vec<Image>> {
        let mut waiting = self.json::<OciDocument>("index.json")?.manifests;
        let mut images = Vec::new();
        for index in 0..MAX_MANIFESTS {
            let Some(descriptor) = waiting.get(index) else {
                break;
            };
            let Some(document) = self.json::<OciDocument>(&descriptor.path()) else {
                continue;
            };
            waiting.extend(document.manifests.into_iter().take(MAX_MANIFESTS));
            let archives = document
                .layers
                .iter()
                .filter(|layer| layer.media_type.contains(".tar"));
            let layers: Vec<String> = archives.map(Descriptor::path).collect();
            if !layers.is_empty() {
                images.push(Image { tag: None, layers });
            }
        }
        Some(images)
    }
}

impl Descriptor {
    fn path(&self) -> String {
        format!("blobs/{}", self.digest.replacen(':', "/", 1))
    }
}
