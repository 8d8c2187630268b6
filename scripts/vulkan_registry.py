#!/usr/bin/env python3
"""Writes src/base/facts/vulkan/registry.rs from Khronos's registries.

usage: vulkan_registry.py vk.xml spirv.core.grammar.json > src/base/facts/vulkan/registry.rs

Debian has the two files in libvulkan-dev and spirv-headers.
"""

import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

HEADER = """\
//! What a Vulkan device needs for each capability and extension of SPIR-V.
//!
//! `scripts/vulkan_registry.py` derives this file from the Vulkan API Registry, header version {version},
//! and from the SPIR-V grammar. Both are copyright The Khronos Group Inc., under Apache-2.0 OR MIT.

use super::{{Capability, Enable, Extension, Structure}};
"""
EXTENSION_ENUM_BASE = 1_000_000_000


def strings(names: Iterable[str]) -> str:
    return "&[" + ", ".join(f'"{name}"' for name in names) + "]"


def flag_name(bit: str) -> str:
    """The name that all aliases of a bit share."""
    return bit.removeprefix("VK_").split("_BIT")[0]


def enable_row(enable: Element) -> str:
    fields = enable.attrib
    if plain := fields.get("version") or fields.get("extension"):
        return f"Enable {{ flag: None, requires: {strings([plain])} }}"

    flag = fields.get("feature") or fields["member"]
    if fields.get("value", "VK_TRUE") != "VK_TRUE":
        flag = flag_name(fields["value"])
    requires = strings(fields["requires"].split(","))
    return f'Enable {{ flag: Some("{flag}"), requires: {requires} }}'


def enables(entry: Element) -> str:
    return "&[" + ", ".join(enable_row(enable) for enable in entry.iter("enable")) + "]"


def capability_rows(registry: Element, numbers: dict[str, int]) -> list[str]:
    rows = {}
    for entry in registry.iter("spirvcapability"):
        name = entry.attrib["name"]
        if name in numbers:
            fields = f'number: {numbers[name]}, name: "{name}", enables: {enables(entry)}'
            rows[numbers[name]] = f"Capability {{ {fields} }}"
    return [rows[number] for number in sorted(rows)]


def extension_rows(registry: Element) -> list[str]:
    return [
        f'Extension {{ name: "{entry.attrib["name"]}", enables: {enables(entry)} }}'
        for entry in registry.iter("spirvextension")
    ]


def providers(registry: Element) -> list[Element]:
    """The versions and extensions of Vulkan."""
    versions = [it for it in registry.findall("feature") if "vulkan" in it.attrib["api"].split(",")]
    extensions = registry.findall("extensions/extension")
    return versions + [it for it in extensions if "vulkan" in it.attrib["supported"].split(",")]


def structure_types(registry: Element) -> dict[str, int]:
    values = {}
    for enum in registry.findall("enums[@name='VkStructureType']/enum[@value]"):
        values[enum.attrib["name"]] = int(enum.attrib["value"])
    for provider in providers(registry):
        for enum in provider.findall("require/enum[@extends='VkStructureType']"):
            if "offset" in enum.attrib:
                extension = int(enum.get("extnumber") or provider.attrib["number"])
                offset = int(enum.attrib["offset"])
                values[enum.attrib["name"]] = EXTENSION_ENUM_BASE + (extension - 1) * 1000 + offset
            elif "value" in enum.attrib:
                values[enum.attrib["name"]] = int(enum.attrib["value"])
    return values


class Structures:
    def __init__(self, registry: Element) -> None:
        self.types = {it.attrib["name"]: it for it in registry.findall("types/type[@category='struct']")}
        self.values = structure_types(registry)
        self.providers: dict[str, list[str]] = {}
        for provider in providers(registry):
            # Each version is listed in parts, such as VK_BASE_VERSION_1_1.
            name = re.sub("^VK_[A-Z]+_VERSION", "VK_VERSION", provider.attrib["name"])
            for used in provider.findall("require/type"):
                if used.attrib["name"] in self.types:
                    self.providers.setdefault(self.original(used.attrib["name"]), []).append(name)

    def original(self, name: str) -> str:
        return self.types[name].get("alias", name)

    def members(self, name: str) -> list[str]:
        return [member.findtext("name", "") for member in self.types[name].findall("member")]

    def row(self, name: str) -> str:
        value = self.values[self.types[name].findall("member")[0].attrib["values"]]
        requires = strings(dict.fromkeys(self.providers[name]))
        # The first two members are sType and pNext.
        members = strings(self.members(name)[2:])
        return f"Structure {{ s_type: {value}, requires: {requires}, members: {members} }}"

    def holding(self, features: set[str]) -> list[str]:
        """The structures that have one of the features. Those of whole versions come first."""
        names = [
            name
            for name, element in self.types.items()
            if "VkPhysicalDeviceFeatures2" in element.get("structextends", "")
            and name in self.providers
            and features.intersection(self.members(name))
        ]
        return sorted(names, key=lambda name: not name.startswith("VkPhysicalDeviceVulkan1"))


def subgroup_rows(registry: Element) -> list[str]:
    bits = registry.findall("enums[@name='VkSubgroupFeatureFlagBits']/enum[@bitpos]")
    bits += registry.findall(".//enum[@extends='VkSubgroupFeatureFlagBits'][@bitpos]")
    names = {int(bit.attrib["bitpos"]): flag_name(bit.attrib["name"]) for bit in bits}
    return [f'({position}, "{name}")' for position, name in sorted(names.items())]


def print_table(comment: str, declaration: str, rows: list[str]) -> None:
    print(f"/// {comment}\npub const {declaration} = &[")
    for row in rows:
        print(f"    {row},")
    print("];\n")


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    registry = ElementTree.parse(sys.argv[1]).getroot()
    grammar = json.loads(Path(sys.argv[2]).read_text())

    numbers = {}
    for kind in grammar["operand_kinds"]:
        if kind["kind"] == "Capability":
            for item in kind["enumerants"]:
                for name in [item["enumerant"], *item.get("aliases", [])]:
                    numbers[name] = item["value"]

    structures = Structures(registry)
    features = {enable.attrib["feature"] for enable in registry.findall(".//enable[@feature]")}
    version = registry.findall("types/type[name='VK_HEADER_VERSION']/name")[0].tail or ""

    print(HEADER.format(version=version.strip()))
    print_table("In the order of their numbers.", "CAPABILITIES: &[Capability]", capability_rows(registry, numbers))
    print_table("Those that Vulkan allows.", "EXTENSIONS: &[Extension]", extension_rows(registry))
    print_table(
        "Those that extend `VkPhysicalDeviceFeatures2`. The ones for a whole version come first.",
        "FEATURE_STRUCTURES: &[Structure]",
        [structures.row(name) for name in structures.holding(features)],
    )
    print_table("The positions of `VkSubgroupFeatureFlagBits`.", "SUBGROUP_BITS: &[(u32, &str)]", subgroup_rows(registry))
    print("/// The members of `VkPhysicalDeviceFeatures`.")
    print(f"pub const BASE_FEATURES: &[&str] = {strings(structures.members('VkPhysicalDeviceFeatures'))};\n")
    print("/// It extends `VkPhysicalDeviceProperties2`.")
    print(f"pub const FLOAT_CONTROLS: Structure = {structures.row('VkPhysicalDeviceFloatControlsProperties')};")


if __name__ == "__main__":
    main()
