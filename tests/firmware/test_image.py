import pytest

from hotfire.services.flash_link import describe
from hotfire.wire.firmware import ImageError, check_image
from tests.firmware.images import build


@pytest.mark.parametrize("with_hash", [True, False])
@pytest.mark.parametrize("size", [5000, 5004, 5008, 5012])
def test_the_hash_is_the_images_own_whatever_follows_it(size, with_hash):
    data, digest = build(size=size, with_hash=with_hash)
    assert [check_image(data + rest).digest.hex() for rest in (b"", b"\xff" * 4096)] == [digest, digest]


def test_every_cut_and_every_changed_byte_is_refused():
    data, _ = build(size=40)
    for at in range(len(data)):
        for spoilt in (data[:at], data[:at] + bytes([data[at] ^ 0x80]) + data[at + 1 :]):
            with pytest.raises(ImageError):
                check_image(spoilt)


def test_an_image_with_no_hash_is_held_to_its_checksum():
    data = bytearray(build(with_hash=False)[0])
    data[9000] ^= 1
    with pytest.raises(ImageError, match="checksum"):
        check_image(bytes(data))


def test_the_limit_is_two_mebibytes():
    data, digest = build()
    assert check_image(data.ljust(2_097_152, b"\xff")).digest.hex() == digest
    with pytest.raises(ImageError, match="2,097,152"):
        check_image(data.ljust(2_097_153, b"\xff"))


def test_only_what_is_no_application_is_said_to_look_like_a_bootloader():
    cautions = [" ".join(describe(build(application=flag)[0]).cautions) for flag in (True, False)]
    assert ["bootloader" in text for text in cautions] == [False, True]
