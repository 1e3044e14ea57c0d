"""The questions about algorithms that need numerics: portfolios, comparisons and selection."""
