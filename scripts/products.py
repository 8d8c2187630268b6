#!/usr/bin/env python3
"""Writes the names and PCI ids of GPUs, from the lists that their vendors publish.

usage: products.py FOLDER > src/base/facts/products/products.tsv

FOLDER holds these files:
  supported-gpus.json  from NVIDIA's driver; Debian has it in nvidia-driver
  README.md            from github.com/NVIDIA/open-gpu-kernel-modules
  amdgpu.ids           from libdrm; Debian has it in libdrm-common
  devices_base.inl     from github.com/intel/compute-runtime
  pci.ids              from pci-ids.ucw.cz; Debian has it in pci.ids

The vendors' lists give each PCI id its names, pci.ids gives it a chip, and the tables below give the chip a target.
The script stops at a listed GPU whose chip it does not know.
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

HEADER = """\
# A target, the kind of name, the name of a product or a chip, and the PCI device ids that have it.
# The target of an Intel GPU follows from its id. scripts/products.py derives this file from:
#   NVIDIA's supported-gpus.json (copyright NVIDIA Corporation, zlib licence)
#   the README of NVIDIA's open-gpu-kernel-modules (copyright NVIDIA Corporation, MIT licence)
#   libdrm's amdgpu.ids (copyright Advanced Micro Devices, Inc., MIT licence)
#   the devices of Intel's compute-runtime (copyright Intel Corporation, MIT licence)
#   pci.ids {version} (copyright Martin Mares and Albert Pool, 3-clause BSD licence)"""

NVIDIA, AMD, INTEL = 0x10DE, 0x1002, 0x8086

# Patterns for the start of a chip's name, after the CUDA programming guide and LLVM's guide to its AMDGPU back end.
# Where the kernel's driver reports one target for several of LLVM's, that one is given. The first match counts.
CHIPS = {
    NVIDIA: {
        "GK10": "sm_30",
        "GK110|GK180|GK208": "sm_35",
        "GK210": "sm_37",
        "GM10": "sm_50",
        "GM20": "sm_52",
        "GP100": "sm_60",
        "GP10": "sm_61",
        "GV100": "sm_70",
        "TU1": "sm_75",
        "GA100": "sm_80",
        "GA10": "sm_86",
        "AD10": "sm_89",
        "GH100": "sm_90",
        "GB10B": "sm_110",
        "GB10[02]": "sm_100",
        "GB11": "sm_103",
        "GB20B": "sm_121",
        "GB20": "sm_120",
    },
    AMD: {
        "Tahiti|Malta": "gfx600",
        "Pitcairn|Curacao|Trinidad|Wimbledon|Neptune|Cape Verde|Venus|Heathrow|Chelsea": "gfx601",
        "Oland|Mars|Opal|Sun|Jet": "gfx602",
        "Kaveri": "gfx700",
        "Hawaii|Vesuvius": "gfx701",
        "Kabini|Temash|Mullins": "gfx703",
        "Bonaire|Saturn|Tobago": "gfx704",
        "Wani": "gfx801",
        "Tonga|Amethyst|Topaz|Meso": "gfx802",
        "Fiji|Ellesmere|Baffin|Lexa|Polaris": "gfx803",
        "Stoney": "gfx810",
        "Vega 10": "gfx900",
        "Raven Ridge|Picasso": "gfx902",
        "Vega 12": "gfx904",
        "Vega 20": "gfx906",
        "Arcturus": "gfx908",
        "Aldebaran": "gfx90a",
        "Renoir|Cezanne|Lucienne|Barcelo": "gfx90c",
        "Aqua Vanjaram": "gfx942",
        "Navi 10": "gfx1010",
        "Navi 12": "gfx1011",
        "Navi 14": "gfx1012",
        "Cyan Skillfish": "gfx1013",
        "Navi 21": "gfx1030",
        "Navi 22": "gfx1031",
        "Navi 23": "gfx1032",
        "VanGogh|Sephiroth": "gfx1033",
        "Navi 24": "gfx1034",
        "Rembrandt": "gfx1035",
        "Raphael|Granite Ridge|Mendocino": "gfx1036",
        "Navi 31": "gfx1100",
        "Navi 32": "gfx1101",
        "Navi 33": "gfx1102",
        "Phoenix|HawkPoint": "gfx1103",
        "Strix Halo": "gfx1151",
        "Strix": "gfx1150",
        "Krackan2": "gfx1153",
        "Krackan": "gfx1152",
        "Navi 44": "gfx1200",
        "Navi 48": "gfx1201",
    },
}

# AMD's ids for which pci.ids has no chip or a wrong one, by their leading digits.
AMD_IDS = {
    "6666": "gfx602",
    "6799": "gfx600",
    "683": "gfx601",
    "684c": "gfx601",
    "6902": "gfx802",
    "6997": "gfx803",
    "731e": "gfx1010",
    "74a": "gfx942",
    "74b": "gfx942",
    "75a": "gfx950",
    "75b": "gfx950",
}

# What the lists leave out: GPUs that are on no PCI bus, those of cloud providers, machines that are known by their own
# names, and what the vendors have announced elsewhere. AMD's are from the documents of ROCm and TheRock.
UNLISTED = {
    "sm_32": ["Jetson TK1"],
    "sm_50": ["Tesla M10"],
    "sm_53": ["Jetson Nano", "Jetson TX1", "Tegra X1"],
    "sm_61": ["Tesla P4"],
    "sm_62": ["Jetson TX2", "Tegra X2"],
    "sm_72": ["Jetson AGX Xavier", "Jetson Xavier NX"],
    "sm_75": ["NVIDIA T4G"],
    "sm_87": ["Jetson AGX Orin", "Jetson Orin NX", "Jetson Orin Nano"],
    "sm_110": ["Jetson T4000", "Jetson T5000"],
    "sm_121": ["NVIDIA DGX Spark"],
    "gfx803": ["Radeon R9 Nano", "Instinct MI6", "Instinct MI8"],
    "gfx900": ["Radeon RX Vega 56", "Radeon RX Vega 64"],
    "gfx90c": ["Radeon Vega 6", "Radeon Vega 7", "Radeon Vega 8"],
    "gfx1031": ["Radeon RX 6850M XT"],
    "gfx1033": ["Steam Deck"],
    "gfx1150": ["Strix Point"],
    "gfx1152": ["Krackan Point"],
    "gfx1201": ["Radeon AI PRO R9700S"],
    "gfx1250": ["Instinct MI450", "Instinct MI450X", "Instinct MI455X"],
}
# What Mesa calls the chips for which pci.ids has other names.
MESA_CHIPS = {
    "gfx602": ["Hainan"],
    "gfx803": ["Polaris10", "Polaris11", "Polaris12"],
    "gfx902": ["Raven", "Raven2", "Picasso"],
    "gfx906": ["Vega20"],
}
# Intel's driver composes these names as it runs.
UNLISTED_INTEL = {0x64A0: ["Arc 130V", "Arc 140V"], 0x7D51: ["Arc 130T", "Arc 140T"]}

# The branches of NVIDIA's driver whose GPUs have a target. The older ones end with Fermi.
BRANCHES = (None, "470.xx", "580.xx")
NO_GPU = re.compile("Audio|USB|Bridge|Switch|Coprocessor|Root|Port|Controller|PlayStation", re.IGNORECASE)
NO_PRODUCT = re.compile(r"Dev ?ID|Sample|SKU|Generic|Graphics|Vega|iGPU|Joe|PG\d|TS4|GH100|AD104|GH3|/|\(")


class Entry(NamedTuple):
    vendor: int
    device: int
    name: str


def pci_ids(text: str) -> Iterator[Entry]:
    vendor = 0
    for line in text.splitlines():
        if re.match("[0-9a-f]{4} ", line):
            vendor = int(line[:4], 16)
        elif re.match("\t[0-9a-f]{4} ", line):
            yield Entry(vendor, int(line[1:5], 16), line[5:].strip())


def listed(folder: Path) -> Iterator[Entry]:
    for chip in json.loads((folder / "supported-gpus.json").read_text())["chips"]:
        if chip.get("legacybranch") in BRANCHES and "Display" not in chip["name"]:
            yield Entry(NVIDIA, int(chip["devid"], 16), chip["name"])
    for name, device in re.findall(r"^\| (.*?) +\| ([0-9A-F]{4})", (folder / "README.md").read_text(), re.MULTILINE):
        yield Entry(NVIDIA, int(device, 16), name)
    for device, name in re.findall(r"^(\w{4}),\s*\w+,\s*(.*)", (folder / "amdgpu.ids").read_text(), re.MULTILINE):
        yield Entry(AMD, int(device, 16), name.strip())
    for device, name in re.findall(r'NAMEDDEVICE\((\w+), \w+, "(.*)"', (folder / "devices_base.inl").read_text()):
        yield Entry(INTEL, int(device, 16), name)
    for device, names in UNLISTED_INTEL.items():
        yield from (Entry(INTEL, device, name) for name in names)


def target_of(vendor: int, device: int, chip: str) -> str | None:
    if vendor == INTEL:
        return "intel"
    for start, target in AMD_IDS.items():
        if vendor == AMD and f"{device:04x}".startswith(start):
            return target
    return next((target for pattern, target in CHIPS[vendor].items() if re.match(pattern, chip)), None)


def plain(name: str) -> str:
    """The name without the vendor's, and without trademark signs."""
    name = re.sub(r"\((R|TM)\)", "", name)
    # Two rows of amdgpu.ids leave out the series, and would pass for chips that are ten years younger.
    name = re.sub(r"Radeon (7[78]00M Series)", r"Radeon HD \1", name)
    return re.sub("^(NVIDIA|AMD|ATI|Intel) ", "", name)


def alternatives(name: str) -> list[str]:
    """Splits a name such as "Instinct MI60 / MI50", in which the later parts leave out the series."""
    first, *others = re.split(" ?/ ?", name)
    series = re.sub(r" \S+$", "", first.removesuffix(" Series"))
    brand = first.split()[0]
    return [first] + [f"{brand if re.match('(HD|R[0-9]) ', other) else series} {other}" for other in others]


def chip_name(vendor: int, description: str) -> str:
    """The name by which lspci and Mesa call a chip, such as AD102 or Navi 31. The short ones are plain words too."""
    amd = r"Navi \d\d|(Strix Halo|Granite Ridge|[A-Za-z]{6,}\d?)(?=$| \[)"
    match = re.match(r"[A-Z]{2}\d\d[\dB]" if vendor == NVIDIA else amd, description)
    return match[0] if match else "-"


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    database = (folder / "pci.ids").read_text()
    chips = {(it.vendor, it.device): it.name for it in pci_ids(database) if it.vendor in CHIPS}

    rows: dict[tuple[str, str, str], set[int]] = defaultdict(set)
    named = set()
    for vendor, device, name in listed(folder):
        target = target_of(vendor, device, chips.get((vendor, device), ""))
        if target is None:
            sys.exit(f"no target for {vendor:04x}:{device:04x}, {name}")
        named.add((vendor, device))
        for alternative in alternatives(plain(name)):
            rows[target, "product", alternative].add(device)

    # pci.ids also has the GPUs that are newer than the lists, or that only some customers get.
    for (vendor, device), description in chips.items():
        target = target_of(vendor, device, description)
        if target is None or NO_GPU.search(description):
            continue
        is_misnamed = vendor == AMD and target == "gfx950"
        rows[target, "chip", "-" if is_misnamed else chip_name(vendor, description)].add(device)
        product = re.search(r"\[(.*)\]", description)
        is_recent = device >= 0x2000 if vendor == NVIDIA else len(target) == 7 or target >= "gfx906"
        if product and is_recent and (vendor, device) not in named and not NO_PRODUCT.search(product[1]):
            rows[target, "product", product[1]].add(device)

    for kind, table in ("product", UNLISTED), ("chip", MESA_CHIPS):
        for target, names in table.items():
            for name in names:
                rows.setdefault((target, kind, plain(name)), set())

    print(HEADER.format(version=re.findall(r"Version: (\S+)", database)[0]))
    for (target, kind, name), devices in sorted(rows.items()):
        print(target, kind, name, " ".join(f"{device:04x}" for device in sorted(devices)) or "-", sep="\t")


if __name__ == "__main__":
    main()
