target_sources(erelong_deep PRIVATE)
