"""A T7's bytes, spelled out."""

import struct

# Round constants, a few percent from the nominal ones.
FLASH = b"".join(struct.pack(">4f", 3.2e-4 / n, -3.1e-4 / n, 33000, -10.5) for n in (1, 10, 100, 1000))


class Unit:
    """Answers as a T7 that is not streaming, and notes what it is asked."""

    def __init__(self, flash=FLASH, rate_hz=100, kelvin=301.15, streaming=False):
        self.flash, self.asked, self.streaming = flash, [], streaming
        self.values = {
            60028: bytes.fromhex("1c03a1d1"),  # 470000081
            55000: bytes.fromhex("0a3c"),  # 2620
            60052: struct.pack(">f", kelvin),
            28: struct.pack(">f", 1.6),
            4002: struct.pack(">f", rate_hz),
        }

    def __call__(self, request):
        address, written = int.from_bytes(request[8:10]), request[13:].hex()
        self.asked.append((address, written) if request[7] == 16 else address)
        if address == 61810:
            self.values[61812] = self.flash and self.flash[int(written, 16) - 0x3C4000 :][:16]
        if self.asked[-1] == (4990, "00000000") and not self.streaming:
            body = b"\x90\x04"
        elif request[7] == 16:
            body = request[7:12]
        else:
            body = bytes([3, len(value)]) + value if (value := self.values[address]) else b"\x83\x04"
        return request[:4] + (len(body) + 1).to_bytes(2) + b"\x01" + body


def frame(number, counts, status=0, extra=0):
    head = f"{number:04x} 0000 {10 + 2 * len(counts):04x} 01 4c 10 00 0000 {status:04x} {extra:04x}"
    return bytes.fromhex(head + "".join(f"{count:04x}" for count in counts))
