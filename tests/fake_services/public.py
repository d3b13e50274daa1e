"""Every public service, on one server."""

from functools import partial

from tests.fake_services import markets, reports

HANDLERS = [
    *(markets.yahoo, markets.cboe, markets.coinbase, markets.ecb, markets.treasury, markets.deribit, markets.binance),
    *(reports.cftc, reports.eia, reports.eia_api, reports.open_meteo, reports.wikimedia, reports.fear_greed),
    *(reports.coin_metrics, reports.fred),
]


def serve_public(services, world):
    for handler in HANDLERS:
        services.route(handler.__name__, partial(handler, world))
