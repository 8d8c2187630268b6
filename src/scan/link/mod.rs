//! Joins what was read into one inventory. This is the only code that changes an inventory.

mod aotriton;
mod claims;
mod flatten;
mod groups;
mod hosts;
mod installation;
mod kpack;
mod packages;
mod placeholder;
mod prune;
mod siblings;
mod tensile;
mod toolkit_builds;
mod triton;

use foldhash::HashSet;

use self::flatten::Flattened;
use self::installation::Installation;
use super::read::Found;
use crate::base::names::Names;
use crate::base::variables::Variables;
use crate::formats::side::Manifest;
use crate::model::{CompilingLibrary, Inventory, NodeId, Origin};

/// What a side file says, and where that file is.
struct PlacedManifest {
    node: NodeId,
    manifest: Manifest,
}

/// Builds the inventory. The `expected` paths get a node even if nothing was found in them.
pub fn link(
    roots: Vec<Found>,
    expected: Vec<Origin>,
    names: Names,
    variables: &Variables,
) -> Inventory {
    let Flattened {
        mut inventory,
        manifests,
        listings,
        hosts,
        mut bundle_places,
    } = flatten::flatten(prune::prune(roots));
    inventory.names = names;

    let mut archives = HashSet::from_iter(listings.iter().map(|listing| listing.package));
    packages::add_empty(&mut inventory, expected, &listings);
    let installation = Installation::new(&inventory, listings);

    kpack::link(
        &mut inventory,
        &manifests,
        &installation,
        &mut bundle_places,
    );
    let mut proposals = tensile::link(&mut inventory, &manifests, &installation, variables);
    proposals.extend(aotriton::link(&mut inventory, &installation));
    proposals.extend(triton::link(&mut inventory, &manifests, &installation));
    proposals.extend(siblings::propose(&inventory, &installation));
    proposals.extend(toolkit_builds::link(&mut inventory, &installation));
    groups::build(&mut inventory, proposals);
    siblings::note_gpus_in_names(&mut inventory, &installation);

    inventory.compiling_libraries = compiling_libraries(&manifests);
    // A zip of a library's side files is no package.
    archives.retain(|&file| !inventory.files[file].uses_external_code);
    packages::assign(&mut inventory, &archives, variables);
    claims::assign(&mut inventory, &manifests);

    for host in hosts {
        hosts::link(&mut inventory, host, &installation, &bundle_places);
    }
    inventory
}

fn compiling_libraries(manifests: &[PlacedManifest]) -> Vec<CompilingLibrary> {
    let mut libraries = Vec::new();
    for PlacedManifest { node, manifest } in manifests {
        if let Manifest::CompilerUser(user) = manifest {
            libraries.push(CompilingLibrary {
                node: *node,
                platform: user.platform,
                known_as: user.known_as,
            });
        }
    }
    libraries
}
