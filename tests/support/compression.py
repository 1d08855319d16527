"""Each way to compress a text object, by the name that lakemount gives it."""

import bz2
import gzip
import io
import lzma
import struct
import zipfile
import zlib

from support.tools import module

cramjam = module("cramjam")


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def hadoop(data, compress, block=200_000, chunk=200_000):
    out = b""
    for start in range(0, len(data), block):
        content = data[start : start + block]
        out += struct.pack(">I", len(content))
        for at in range(0, len(content), chunk):
            packed = bytes(compress(content[at : at + chunk]))
            out += struct.pack(">I", len(packed)) + packed
    return out


def lz4_block(data):
    return cramjam.lz4.compress_block(data, store_size=False)


CODECS = {
    "gzip": lambda data: gzip.compress(data, 1),
    "zstd": lambda data: bytes(cramjam.zstd.compress(data)),
    "bzip2": lambda data: bz2.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
    "lz4": lambda data: bytes(cramjam.lz4.compress(data)),
    "snappy": lambda data: bytes(cramjam.snappy.compress(data)),
    "deflate": zlib.compress,
    "zip": lambda data: zipped({"a.csv": data}),
    "hadoop-snappy": lambda data: hadoop(data, cramjam.snappy.compress_raw),
    "hadoop-lz4": lambda data: hadoop(data, lz4_block),
}
