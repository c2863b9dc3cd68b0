"""Telling this computer's addresses from others."""

import ipaddress


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address((host or "").removeprefix("::ffff:")).is_loopback
    except ValueError:
        return False
