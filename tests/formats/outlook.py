"""Writes Outlook messages, as compound files ([MS-CFB]) with one sector for the allocation table's index."""

import struct

SECTOR, SMALL_SECTOR, SMALL_BELOW = 512, 64, 4096
FREE, END, TABLE = 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD


def message(*attachments):
    """A message as a tree of dictionaries, with bytes for streams."""
    folders = {f"__attach_version1.0_#{number:08X}": folder for number, folder in enumerate(attachments)}
    return {"__properties_version1.0": bytes(32), **folders}


def attachment(name, content, content_id=None):
    folder = {"__substg1.0_3707001F": name.encode("utf-16-le")}
    if content is not None:
        folder["__substg1.0_3701000D" if isinstance(content, dict) else "__substg1.0_37010102"] = content
    return folder | ({"__substg1.0_3712001F": content_id.encode("utf-16-le")} if content_id else {})


class Sectors:
    def __init__(self, size):
        self.size, self.data, self.following = size, b"", []

    def add(self, content):
        first, count = len(self.following), -(-len(content) // self.size)
        self.data += content.ljust(count * self.size, b"\0")
        self.following += [*range(first + 1, first + count), END][:count]
        return first if count else END

    def table(self):
        packed = struct.pack(f"<{len(self.following)}I", *self.following)
        return packed + b"\xff" * (-len(packed) % SECTOR)


def compound_file(tree):
    large, small, entries = Sectors(SECTOR), Sectors(SMALL_SECTOR), []

    def enter(name, content):
        """Siblings form a chain, which is a search tree that leans wholly to the right."""
        entry = {"name": name, "type": 1, "right": FREE, "child": FREE, "start": 0, "size": 0}
        entries.append(entry)
        if isinstance(content, bytes):
            entry |= {
                "type": 2,
                "start": (small if len(content) < SMALL_BELOW else large).add(content),
                "size": len(content),
            }
            return entry
        previous, link = entry, "child"
        for child in sorted(content, key=lambda child: (len(child), child.upper())):
            previous[link] = len(entries)
            previous, link = enter(child, content[child]), "right"
        return entry

    root = enter("Root Entry", tree)
    root |= {"type": 5, "start": large.add(small.data), "size": len(small.data)}
    small_table, directory = large.add(small.table()), large.add(b"".join(map(_packed, entries)))
    first, count = len(large.following), len(large.following) // 127 + 1
    large.following += [TABLE] * count
    header = struct.pack("<8s16x5H10x", bytes.fromhex("d0cf11e0a1b11ae1"), 62, 3, 0xFFFE, 9, 6)
    header += struct.pack("<8I", count, directory, 0, SMALL_BELOW, small_table, len(small.table()) // SECTOR, END, 0)
    header += struct.pack(f"<{count}I", *range(first, first + count))
    return header.ljust(SECTOR, b"\xff") + large.data + large.table()


def _packed(entry):
    name = (entry["name"] + "\0").encode("utf-16-le")
    links = FREE, entry["right"], entry["child"]
    return struct.pack("<64sHBB3I36xIQ", name, len(name), entry["type"], 1, *links, entry["start"], entry["size"])
