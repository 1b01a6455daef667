"""Numbers of bytes, as people write them: "200M". The units are powers of 1024."""

_UNITS = {"K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}


def from_text(text: str) -> int:
    """Reads "200M", "1.5 GiB" or "512kb". Raises ValueError."""
    bare = text.strip().upper().removesuffix("B").removesuffix("I")
    number, unit = bare[:-1].strip(), bare[-1:]
    if unit not in _UNITS or not number.replace(".", "", 1).isdecimal() or len(number) > 15:
        raise ValueError(f"not a size: {text}")
    return int(float(number) * _UNITS[unit])


def as_text(size: float) -> str:
    unit = next((unit for unit in reversed(_UNITS) if size >= _UNITS[unit]), "K")
    return f"{round(size / _UNITS[unit], 2):g}{unit}"
