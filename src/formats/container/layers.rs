//! Container images, as `docker save` and OCI tools write them into a tar archive.

use std::ops::Range;

use foldhash::HashMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Child, Children, Role, Tag};
use crate::base::bytes::{Fault, Parsed};

/// No index or manifest comes near this.
const MAX_MANIFEST_SIZE: usize = 4 << 20;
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

/// For the path of each link in the archive, the path that it stands for.
pub type Links = HashMap<String, String>;

/// Where a layer is in the archive. `None` if the archive lacks it.
type LayerRange = Option<Range<usize>>;

/// An image whose layers have been looked up.
struct LocatedImage {
    tag: Option<String>,
    layers: Vec<LayerRange>,
}

struct Archive<'a> {
    data: &'a [u8],
    members: HashMap<&'a str, Range<usize>>,
}

/// If the files of a tar archive are those of container images, puts the layers in their place.
pub fn replace_files(data: &[u8], links: &Links, children: &mut Children) {
    let images = find_images(data, links, children);
    if images.is_empty() {
        return;
    }

    children.list.clear();
    children.links.clear();
    if let [image] = images.as_slice() {
        children.list = layers(&image.layers);
        return;
    }
    for image in images {
        let label = image.tag.unwrap_or_else(|| children.next_label("image"));
        let mut child = Child::new(Role::File, label, 0..data.len());
        child.lister = Some(Box::new(move |_, children| {
            add_layers(&image.layers, children)
        }));
        children.list.push(child);
    }
}

fn find_images(data: &[u8], links: &Links, files: &Children) -> Vec<LocatedImage> {
    let is_index = |file: &Child| file.label == "manifest.json" || file.label == "oci-layout";
    if !files.list.iter().any(is_index) {
        return Vec::new();
    }
    let archive = Archive::new(data, &files.list);
    let listed = archive.docker_images().or_else(|| archive.oci_images());

    let mut images = Vec::new();
    for image in listed.unwrap_or_default() {
        if image.layers.is_empty() {
            continue;
        }
        // Docker writes a link for a layer that it has written before.
        let paths = image
            .layers
            .iter()
            .map(|path| links.get(path).unwrap_or(path));
        let layers = paths.map(|path| archive.range_of(path));
        images.push(LocatedImage {
            tag: image.tag,
            layers: layers.collect(),
        });
    }
    images
}

/// Whether a manifest, which often comes last in its archive, may turn this member into a layer.
pub fn may_be_layer(member: &Child) -> bool {
    member.label.starts_with("blobs/") || member.label.contains(".tar")
}

fn add_layers(ranges: &[LayerRange], children: &mut Children) -> Parsed<()> {
    for layer in layers(ranges) {
        children.add(layer)?;
    }
    Ok(())
}

fn layers(ranges: &[LayerRange]) -> Vec<Child> {
    let mut layers = Vec::new();
    for (index, range) in ranges.iter().cloned().enumerate() {
        let range = range.ok_or(Fault::unreadable("the archive lacks this layer"));
        let mut layer = Child::listed(Role::Member, format!("layer {}", index + 1), range);
        layer.tag = Tag::Layer;
        layers.push(layer);
    }
    layers
}

impl<'a> Archive<'a> {
    fn new(data: &'a [u8], files: &'a [Child]) -> Self {
        let mut members = HashMap::default();
        for file in files {
            members.insert(file.label.as_str(), file.extent.range.clone());
        }
        Self { data, members }
    }

    fn range_of(&self, path: &str) -> Option<Range<usize>> {
        self.members.get(path).cloned()
    }

    fn json<T: DeserializeOwned>(&self, path: &str) -> Option<T> {
        let range = self.range_of(path)?;
        if range.len() > MAX_MANIFEST_SIZE {
            return None;
        }
        serde_json::from_slice(&self.data[range]).ok()
    }

    fn docker_images(&self) -> Option<Vec<Image>> {
        let entries: Vec<DockerImage> = self.json("manifest.json")?;
        let mut images = Vec::new();
        for entry in entries.into_iter().take(MAX_MANIFESTS) {
            images.push(Image {
                tag: entry.repo_tags.and_then(|tags| tags.into_iter().next()),
                layers: entry.layers,
            });
        }
        Some(images)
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

            let descriptors = document.layers.iter();
            let archives = descriptors.filter(|layer| layer.media_type.contains(".tar"));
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
