"""The one driver of init, add, sync, watch and add_source: fetch, plan (pure), then apply through `Ingester`."""
