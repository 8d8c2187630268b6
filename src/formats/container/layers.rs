//! Container images, as `docker save` and OCI tools write them into a tar archive or a folder.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256, Sha512};

use super::{Child, Children, EntryKind, Role, Tag, compressed, tar};
use crate::base::bytes::mapping::HUGE_PAGE;
use crate::base::bytes::{Fault, Parsed, is_zeros, malformed, unsupported};
use crate::base::path::SlashPath;
use crate::base::variables::Variables;

/// No index or manifest comes near this.
const MAX_MANIFEST_SIZE: usize = 4 << 20;
const MAX_MANIFESTS: usize = 1000;
/// A layer with no files is a tar archive of no more zeros than this.
const MAX_EMPTY_LAYER: usize = 10240;

/// An entry of Docker's `manifest.json`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct DockerImage {
    repo_tags: Option<Vec<String>>,
    config: Option<String>,
    layers: Vec<String>,
}

/// OCI's index, which lists manifests, or a manifest, which lists layers.
#[derive(Deserialize)]
struct OciDocument {
    #[serde(default)]
    manifests: Vec<Descriptor>,
    config: Option<Descriptor>,
    #[serde(default)]
    layers: Vec<Descriptor>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    media_type: String,
    digest: String,
}

#[derive(Clone)]
pub struct ContainerImage {
    pub tag: Option<String>,
    /// The lowest comes first.
    pub layers: Vec<Layer>,
}

#[derive(Clone)]
pub struct Layer {
    /// Its path in the archive or the folder.
    pub path: String,
    /// The digest of its tar archive when that is not compressed, as the image's config gives it.
    plain_digest: Option<String>,
    variables: Arc<Variables>,
}

/// Gives the file at a path of the archive or the folder, unless it has more bytes than this.
type Read<'a> = &'a dyn Fn(&str, usize) -> Option<Vec<u8>>;

/// The documents that describe the images of one archive or folder.
struct Documents<'a> {
    read: Read<'a>,
    fault: Option<Fault>,
}

/// The images that the files describe, if any, and the damage that may have cost one.
pub fn find_images(read: Read) -> (Vec<ContainerImage>, Option<Fault>) {
    let mut documents = Documents { read, fault: None };
    let listed = documents.docker_images().or_else(|| documents.oci_images());
    let mut images = listed.unwrap_or_default();
    images.retain(|image| !image.layers.is_empty());
    (images, documents.fault)
}

/// If the files of a tar archive are those of container images, puts the layers in their place.
pub(super) fn replace_files(data: &[u8], children: &mut Children) -> Parsed<()> {
    let is_index = |file: &Child| file.label == "manifest.json" || file.label == "oci-layout";
    if !children.list.iter().any(is_index) {
        return Ok(());
    }
    let ranges = Arc::new(ranges_of(children));
    let (images, fault) = find_images(&|path, most| {
        let range = ranges.get(path).filter(|range| range.len() <= most)?;
        Some(data[range.clone()].to_vec())
    });

    if !images.is_empty() {
        children.list.clear();
        children.links.clear();
    }
    if let [image] = images.as_slice() {
        image.add_layers(&ranges, children)?;
    } else {
        for image in images {
            let label = image.tag.clone();
            let label = label.unwrap_or_else(|| children.next_label("image"));
            let mut child = Child::new(Role::File, label, 0..data.len());
            let ranges = ranges.clone();
            child.lister = Some(Box::new(move |_, children| {
                image.add_layers(&ranges, children)
            }));
            children.list.push(child);
        }
    }
    fault.map_or(Ok(()), Err)
}

/// Where each file is. Docker writes a link for a layer that it has written before.
fn ranges_of(children: &Children) -> HashMap<String, Range<usize>> {
    let mut ranges = HashMap::default();
    for file in &children.list {
        ranges.insert(file.label.clone(), file.extent.range.clone());
    }
    for link in &children.links {
        let target = match &link.kind {
            EntryKind::Symlink(target) => format!("{}/../{target}", link.path),
            EntryKind::HardLink(target) => target.clone(),
            _ => continue,
        };
        if let Some(range) = ranges.get(&SlashPath::of_member(&target).to_string()) {
            ranges.insert(link.path.clone(), range.clone());
        }
    }
    ranges
}

/// Whether a manifest, which often comes last in its archive, may turn this member into a layer.
pub fn may_be_layer(member: &Child) -> bool {
    member.label.starts_with("blobs/") || member.label.contains(".tar")
}

impl ContainerImage {
    fn add_layers(
        &self,
        ranges: &HashMap<String, Range<usize>>,
        children: &mut Children,
    ) -> Parsed<()> {
        for (index, layer) in self.layers.iter().enumerate() {
            let range = ranges.get(&layer.path).cloned();
            let range = range.ok_or(Fault::unreadable("the archive lacks this layer"));
            children.add(self.layer(index, range))?;
        }
        Ok(())
    }

    /// The child for the layer at `index`, whose bytes are at `range`.
    pub fn layer(&self, index: usize, range: Parsed<Range<usize>>) -> Child {
        let layer = self.layers[index].clone();
        let mut child = Child::listed(Role::Member, format!("layer {}", index + 1), range);
        child.tag = Tag::Layer(layer.variables.clone());
        child.lister = Some(Box::new(move |data, children| layer.open(data, children)));
        child
    }
}

impl Layer {
    /// Lists the files of a plain layer, or the stream of a compressed one, and checks its digest.
    fn open(&self, data: &[u8], children: &mut Children) -> Parsed<()> {
        let is_compressed = compressed::codec(data).is_some();
        let listed = if is_compressed {
            (compressed::CONTAINER.children)(data, children)
        } else if tar::sniff(data) {
            (tar::CONTAINER.children)(data, children)
        } else if !data.is_empty() && data.len() <= MAX_EMPTY_LAYER && is_zeros(data) {
            Ok(())
        } else {
            unsupported("a layer that is no tar archive")
        };

        let plain_digest = self.plain_digest.as_deref().filter(|_| !is_compressed);
        let digest = digest_in(&self.path).or(plain_digest.and_then(hex_digits));
        let note_read = || _ = children.note_searched(HUGE_PAGE);
        if digest.is_some_and(|digest| !has_digest(data, digest, &note_read)) {
            return malformed("the layer does not match its digest");
        }
        listed
    }
}

impl Documents<'_> {
    /// `None` if there is no such file, or if it is damaged or of another kind.
    fn json<T: DeserializeOwned>(&mut self, path: &str) -> Option<T> {
        let bytes = (self.read)(path, MAX_MANIFEST_SIZE)?;
        if digest_in(path).is_some_and(|digest| !has_digest(&bytes, digest, &|| {})) {
            let cause = "a manifest or the config of the image does not match its digest";
            self.fault = Some(Fault::malformed(cause));
        }
        serde_json::from_slice(&bytes).ok()
    }

    fn docker_images(&mut self) -> Option<Vec<ContainerImage>> {
        let entries: Vec<DockerImage> = self.json("manifest.json")?;
        let mut images = Vec::new();
        for entry in entries.into_iter().take(MAX_MANIFESTS) {
            images.push(ContainerImage {
                tag: entry.repo_tags.and_then(|tags| tags.into_iter().next()),
                layers: self.layers(entry.layers, entry.config),
            });
        }
        Some(images)
    }

    /// An index may list platforms that were not saved, and attestations, which hold no files.
    fn oci_images(&mut self) -> Option<Vec<ContainerImage>> {
        (self.read)("oci-layout", MAX_MANIFEST_SIZE)?;
        let Some(index) = self.json::<OciDocument>("index.json") else {
            self.fault = Some(Fault::malformed("the image has no index that can be read"));
            return None;
        };

        let mut waiting = index.manifests;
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
            let config = document.config.as_ref().map(Descriptor::path);
            let layers = self.layers(archives.map(Descriptor::path).collect(), config);
            images.push(ContainerImage { tag: None, layers });
        }
        Some(images)
    }

    fn layers(&mut self, paths: Vec<String>, config: Option<String>) -> Vec<Layer> {
        let config = config.and_then(|path| self.json::<serde_json::Value>(&path));
        let config = config.unwrap_or_default();
        let settings = config["config"]["Env"].as_array().into_iter().flatten();
        let pairs = settings.filter_map(|setting| setting.as_str()?.split_once('='));
        let variables = pairs.map(|(name, value)| (name.into(), value.into()));
        let variables = Arc::new(Variables::from_iter(variables));

        let mut layers = Vec::new();
        for (index, path) in paths.into_iter().enumerate() {
            layers.push(Layer {
                path,
                plain_digest: config["rootfs"]["diff_ids"][index]
                    .as_str()
                    .map(String::from),
                variables: variables.clone(),
            });
        }
        layers
    }
}

impl Descriptor {
    fn path(&self) -> String {
        format!("blobs/{}", self.digest.replacen(':', "/", 1))
    }
}

/// A blob is named after its digest.
fn digest_in(path: &str) -> Option<&str> {
    hex_digits(path.strip_prefix("blobs/")?)
}

/// The digits of a digest such as `sha256:1f…`. `None` for an algorithm that is not known.
fn hex_digits(digest: &str) -> Option<&str> {
    let (algorithm, digits) = digest.split_once([':', '/'])?;
    matches!((algorithm, digits.len()), ("sha256", 64) | ("sha512", 128)).then_some(digits)
}

/// `note_read` is called after each [`HUGE_PAGE`] of `data`.
fn has_digest(data: &[u8], digits: &str, note_read: &dyn Fn()) -> bool {
    fn digest<D: Digest>(data: &[u8], note_read: &dyn Fn()) -> String {
        let mut hasher = D::new();
        for chunk in data.chunks(HUGE_PAGE) {
            hasher.update(chunk);
            note_read();
        }
        let bytes = hasher.finalize();
        bytes.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    match digits.len() {
        64 => digest::<Sha256>(data, note_read) == digits,
        _ => digest::<Sha512>(data, note_read) == digits,
    }
}
