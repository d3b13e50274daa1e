"""Synthetic replies of the statistical services, with their documented quirks and limits."""

import io
import math
import re
from datetime import UTC, date, datetime, timedelta
from urllib.parse import unquote, urlencode

import xlwt

from tests.fake_services.markets import newest_day, seconds
from tests.fake_services.server import Response, as_json

TUESDAY, FRIDAY = [1], [4]


def cftc(world, call):
    code = re.fullmatch(r"cftc_contract_market_code='(.+)'", call.query["$where"])[1]
    first = date(2018, 4, 10) if code == "133741" else date(1998, 1, 6)
    weeks = world.series(code, first, newest_day(world, 15.5) - timedelta(3), TUESDAY)
    offset, limit = int(call.query.get("$offset", 0)), int(call.query.get("$limit", 1000))
    positions = [name for name in call.query["$select"].split(",") if "positions" in name]
    return as_json(
        [
            {
                "report_date_as_yyyy_mm_dd": f"{day}T00:00:00.000",
                "cftc_contract_market_code": code,
                "open_interest_all": "1000000",
                **{name: str(round(value * 1000)) if "long" in name else "100000" for name in positions},
            }
            for day, value in weeks[offset : offset + limit]
        ]
    )


def _stocks(world, series_id):
    """The weeks that are out, and the usual number of days from a week's end to its release."""
    wait = 6 if series_id.startswith("NW2") else 5
    first = date(2010, 1, 1) if wait == 6 else date(1990, 1, 5)
    weeks = world.series(series_id, first, newest_day(world, 10.5) - timedelta(wait), FRIDAY)
    return [(day, round(value * 1000)) for day, value in weeks], wait


def eia(world, call):
    series_id = call.path.rpartition("/")[2].removesuffix("w.xls")
    weeks, wait = _stocks(world, series_id)
    released = world.release_dates.get((series_id, weeks[-1][0]), weeks[-1][0] + timedelta(wait))
    book = xlwt.Workbook()
    contents, data = book.add_sheet("Contents"), book.add_sheet("Data 1")
    contents.write(8, 1, "Release Date:")
    contents.write(8, 2, f"{released.month}/{released.day}/{released.year}")
    heading = [("Back to Contents", "Data 1: synthetic"), ("Sourcekey", series_id), ("Date", "Synthetic")]
    for row, cells in enumerate([*heading, *(((day - date(1899, 12, 30)).days, value) for day, value in weeks)]):
        for column, cell in enumerate(cells):
            data.write(row, column, cell)
    book.save(file := io.BytesIO())
    return Response(file.getvalue())


def eia_api(world, call, most_rows=500):
    series_id, offset = call.query["facets[series][]"], int(call.query["offset"])
    weeks = [week for week in _stocks(world, series_id)[0] if str(week[0]) >= call.query["start"]]
    rows = [{"period": str(day), "series": series_id, "value": str(value)} for day, value in weeks]
    response = {"total": str(len(rows)), "data": rows[offset : offset + most_rows]}
    return as_json({"response": response, "request": {"params": call.query}})


def open_meteo(world, call):
    first, last = (date.fromisoformat(call.query[bound]) for bound in ("start_date", "end_date"))
    if call.query.get("models") != "era5" or "timezone" not in call.query:
        return as_json({"error": True, "reason": "this stand-in serves only ERA5, in a stated time zone"}, 400)
    variable = call.query["daily"]
    key = f"{variable} {call.query['latitude']} {call.query['longitude']}"
    known = dict(world.series(key, first, min(last, world.today - timedelta(6)), step=0))
    dates = [first + timedelta(offset) for offset in range((last - first).days + 1)]
    values = [
        round(known[day] / 10 - 8 * math.cos(day.toordinal() * math.tau / 365.2425), 1) if day in known else None
        for day in dates
    ]
    return as_json({"daily": {"time": [str(day) for day in dates], variable: values}})


def wikimedia(world, call):
    *_, title, _, start, end = call.path.split("/")
    first, last = (datetime.strptime(text[:8], "%Y%m%d").date() for text in (start, end))
    loaded = newest_day(world, 5, UTC) - timedelta(1)
    views = world.series(unquote(title), max(first, date(2015, 7, 1)), min(last, loaded), step=0)
    if not views or title.startswith("No_such"):
        return as_json({"status": 404, "title": "Not Found", "detail": "we do not have data for those dates"}, 404)
    return as_json({"items": [{"timestamp": f"{day:%Y%m%d}00", "views": round(n * 30)} for day, n in views]})


def fear_greed(world, call):
    readings = world.series("fear_greed", date(2018, 2, 1), world.today, step=0)[::-1]
    data = [{"value": str(min(round(value / 2), 100)), "timestamp": str(seconds(day))} for day, value in readings]
    return as_json({"data": data[: int(call.query["limit"]) or None], "metadata": {"error": None}})


def coin_metrics(world, call, most_rows=4000):
    asset, metric = call.query["assets"], call.query["metrics"]
    first = max(date.fromisoformat(call.query["start_time"]), date(2015, 7, 30) if asset == "eth" else date.min)
    values = world.series(f"{asset} {metric}", first, newest_day(world, 3, UTC) - timedelta(1))
    offset = int(call.query.get("next_page_token", 0))
    end = offset + min(int(call.query.get("page_size", 100)), most_rows)
    rows = [
        {"asset": asset, "time": f"{day}T00:00:00.000000000Z", metric: f"{n:.20f}"} for day, n in values[offset:end]
    ]
    following = f"{call.base}{call.path}?{urlencode(call.query | {'next_page_token': end})}"
    return as_json({"data": rows} | ({"next_page_url": following} if end < len(values) else {}))


def fred(world, call, most_rows=1000):
    """By default a weekly series, each value of which is revised a week after it comes out."""
    series_id, offset = call.query["series_id"], int(call.query["offset"])
    versions = world.vintages.get(series_id) or [
        (day, day + timedelta(5 + 7 * again), f"{value + again:.1f}")
        for day, value in world.series(series_id, date(2009, 1, 1), world.today, [5])
        for again in (0, 1)
    ]
    versions = [version for version in versions if version[1] <= world.today]
    vintages = sorted({str(vintage) for _, vintage, _ in versions})
    if call.path.endswith("vintagedates"):
        name, items = "vintage_dates", vintages
    else:
        start, end = call.query["realtime_start"], call.query["realtime_end"]
        if sum(start <= vintage <= end for vintage in vintages) > 600:
            return Response(status=504)
        # A version that was already current when the window begins seems to start then.
        clipped = {(str(day), max(str(at), start)): value for day, at, value in versions if str(at) <= end}
        rows = [{"date": day, "realtime_start": at, "value": value} for (day, at), value in clipped.items()]
        name, items = "observations", [row for row in rows if row["date"] >= call.query["observation_start"]]
    return as_json({"count": len(items), "offset": offset, name: items[offset : offset + most_rows]})
