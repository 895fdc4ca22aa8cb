"""RViz configurations, markers, probes and the browser viewer."""
