"""Self-contained HTML reports: `page` lays them out, and `plots` draws what goes in them."""
