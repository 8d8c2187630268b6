//! Reads the container images of a folder, in which each layer is a file of its own.

use rayon::prelude::*;

use super::{Found, Reader};
use crate::base::bytes::Fault;
use crate::base::bytes::mapping::Mapping;
use crate::base::path::SlashPath;
use crate::formats::container::{Child, ContainerImage, Role};
use crate::model::Origin;
use crate::scan::discover::{ImageFolder, Input};
use crate::scan::{open_file, standard_input};

impl Reader<'_> {
    pub(super) fn read_image_folder(&self, folder: &ImageFolder, input: &Input) -> Found {
        let label = standard_input::label_of(&input.origin.path);
        let mut found = match folder.images.as_slice() {
            [image] => self.read_image(label, image, input),
            images => {
                let images = images.iter().enumerate().map(|(index, image)| {
                    let label = image.tag.clone();
                    self.read_image(
                        label.unwrap_or(format!("image {}", index + 1)),
                        image,
                        input,
                    )
                });
                parent_of(images.collect(), label)
            }
        };
        found.faults.extend(folder.fault.clone());
        found
    }

    fn read_image(&self, label: String, image: &ContainerImage, input: &Input) -> Found {
        let indexes = (0..image.layers.len()).into_par_iter().with_max_len(1);
        let layers = indexes.filter_map(|index| self.read_layer(image, index, input));
        parent_of(layers.collect(), label)
    }

    fn read_layer(&self, image: &ContainerImage, index: usize, input: &Input) -> Option<Found> {
        let path = ImageFolder::path_of(&input.origin.path, &image.layers[index].path);
        let mut found = match open_file(&path).and_then(Mapping::new) {
            Ok(file) => self.read_file(image.layer(index, Ok(0..file.len())), &file, input)?,
            Err(error) => {
                let fault = Fault::unreadable(format!("cannot open this layer: {error}"));
                Found::of(image.layer(index, Err(fault)))
            }
        };
        found.origin = Some(Box::new(Origin {
            path,
            relative: SlashPath::new(&found.child.label),
            root: input.origin.root.clone(),
        }));
        Some(found)
    }
}

fn parent_of(children: Vec<Found>, label: String) -> Found {
    Found {
        child: Child::new(Role::File, label, 0..0),
        format: "container image",
        size: children.iter().map(|child| child.size).sum(),
        children,
        ..Found::default()
    }
}
