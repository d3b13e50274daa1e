"""A synthetic stand-in for Binance's archive: an S3 listing, and zipped CSV files."""

import io
import zipfile
from datetime import UTC, date, datetime, time
from urllib.parse import unquote

from tests.fake_services.server import Response
from tests.fake_services.world import days

LISTED = (date(2024, 11, 20), date.max)
PAIRS = {
    **dict.fromkeys(["BTCUSDT", "ETHUSDT", "JUPUSDT", "BTCUPUSDT", "USDCUSDT", "ETHBTC"], LISTED),
    "DEADUSDT": (date(2024, 11, 20), date(2024, 12, 10)),
}
PERPETUALS = ("BTCUSDT",)
PAGE = 1000


def _folder(world, folder):
    """Each file of a folder, and the days that it holds. A month's file comes out on the 4th of the next."""
    *_, period, kind, symbol, bar = [*folder.rstrip("/").split("/"), *["fundingRate"] * ("funding" in folder)]
    if symbol not in (PAIRS if kind == "klines" else PERPETUALS):
        return {}
    files = {}
    for day in days(PAIRS[symbol][0], min(PAIRS[symbol][1], world.today)):
        month_is_out = (day.year, day.month) < (world.today.year, world.today.month - (world.today.day < 4))
        if month_is_out if period == "monthly" else day < world.today:
            dated = f"{day:%Y-%m}" if period == "monthly" else day
            files.setdefault(f"{folder}{symbol}-{bar}-{dated}.zip", []).append(day)
    return files


def binance_index(world, call):
    folder, marker = call.query["prefix"], call.query.get("marker", "")
    if folder.endswith("/klines/"):
        entries, form = [f"{folder}{pair}/" for pair in PAIRS], "<CommonPrefixes><Prefix>{}</Prefix></CommonPrefixes>"
    else:
        entries = [key + ending for key in _folder(world, folder) for ending in ("", ".CHECKSUM")]
        form = "<Contents><Key>{}</Key></Contents>"
    entries = sorted(entry for entry in entries if entry > marker)
    more = f"<NextMarker>{entries[PAGE - 1]}</NextMarker>" if len(entries) > PAGE else ""
    return Response(
        '<?xml version="1.0" encoding="UTF-8"?><ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">'
        f"<Prefix>{folder}</Prefix>{more}<IsTruncated>{'true' if more else 'false'}</IsTruncated>"
        f"{''.join(map(form.format, entries[:PAGE]))}</ListBucketResult>".encode()
    )


def binance_archive(world, call):
    key = unquote(call.path[1:])
    folder, _, name = key.rpartition("/")
    if not (held := _folder(world, f"{folder}/").get(key)):
        return Response(b"NoSuchKey", 404)
    symbol, bar = name.split("-")[:2]
    lines = ["calc_time,funding_interval_hours,last_funding_rate"] if bar == "fundingRate" else []
    for day, close in world.series(symbol, held[0], held[-1]):
        for hour in range(0, 24, {"1d": 24, "1h": 1, "fundingRate": 8}[bar]):
            ms = int(datetime.combine(day, time(hour), UTC).timestamp() * 1000)
            if bar == "fundingRate":
                lines.append(f"{ms + 3},8,0.0001")
            else:
                opened = ms * 1000 if day.year >= 2025 else ms
                lines.append(f"{opened},{close * 0.99},{close * 1.1},{close * 0.9},{close},5,{opened + 9},7e6,1,2,3,0")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name.replace(".zip", ".csv"), "\n".join(lines) + "\n")
    return Response(content.getvalue())
