"""The papers that a methods paragraph may cite."""

_PAPERS = {
    "Barber and Candès, 2015": "Barber RF, Candès EJ (2015). Controlling the false discovery rate "
    "via knockoffs. Annals of Statistics 43, 2055-2085.",
    "Candès et al., 2018": "Candès E, Fan Y, Janson L, Lv J (2018). Panning for gold: model-X "
    "knockoffs for high dimensional controlled variable selection. Journal of the Royal "
    "Statistical Society B 80, 551-577.",
    "Celentano et al., 2023": "Celentano M, Montanari A, Wei Y (2023). The Lasso with general "
    "Gaussian designs with applications to hypothesis testing. Annals of Statistics 51, 2194-2220.",
    "He et al., 2022": "He Z, Liu L, Belloy ME, et al. (2022). GhostKnockoff inference empowers "
    "identification of putative causal variants in genome-wide association studies. Nature "
    "Communications 13, 7209.",
    "MacKinnon and White, 1985": "MacKinnon JG, White H (1985). Some heteroskedasticity-consistent "
    "covariance matrix estimators with improved finite sample properties. Journal of Econometrics "
    "29, 305-325.",
    "Ren and Barber, 2024": "Ren Z, Barber RF (2024). Derandomised knockoffs: leveraging e-values "
    "for false discovery rate control. Journal of the Royal Statistical Society B 86, 122-154.",
    "Ren and Candès, 2023": "Ren Z, Candès E (2023). Knockoffs with side information. Annals of "
    "Applied Statistics 17, 1152-1174.",
    "Ren, Wei and Candès, 2023": "Ren Z, Wei Y, Candès E (2023). Derandomizing knockoffs. Journal "
    "of the American Statistical Association 118, 948-958.",
    "Sesia et al., 2019": "Sesia M, Sabatti C, Candès EJ (2019). Gene hunting with hidden Markov "
    "model knockoffs. Biometrika 106, 1-18.",
}


def cited(paragraph: str) -> dict[str, list[str]]:
    """Returns the sections of a page that hold a paragraph and its references."""
    papers = [paper for key, paper in _PAPERS.items() if f"({key})" in paragraph]
    return {"Methods": [paragraph], "References": papers}
