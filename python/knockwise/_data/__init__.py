"""The checked problem: columns, response, covariates, groups, repairs and covariance."""
