"""Every look and report spends from one error budget, so that reading a study often cannot bring a wrong adoption."""
