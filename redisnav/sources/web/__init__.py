"""A website as pages: the crawl, its indexes and its cache."""
