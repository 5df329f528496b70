import pytest

from byname.products import brands


@pytest.mark.parametrize(
    ("rule", "word", "brand"),
    [
        (brands.sounds_alike, "sumsang", "Samsung"),
        (brands.ends_alike, "ssg", "Samsung"),
        (brands.starts_alike, "sammy", "Samsung"),
        (brands.starts_with_capitals, "bberry", "BlackBerry"),
    ],
)
def test_each_rule_takes_its_example_and_leaves_another_brand(rule, word, brand):
    assert rule(word, brand)
    assert not rule("nokia", brand)


@pytest.mark.parametrize(
    ("brand", "words"),
    [
        ("Nokia", "nokia nokie nk"),
        ("BlackBerry", "blackberry bbry blackbery bb bberry"),
        ("Motorola", "motorola moto motorolla mot"),
        ("Samsung", "ssg samseng sam sammy samsun sung samsuck samsungs samung"),
    ],
)
def test_table_5_2_comes_out_of_a_cluster_with_noise(brand, words):
    cluster_of = dict.fromkeys([brand.lower(), *words.split(), "google", "telco"], "01")
    assert brands.brand_variations([brand], cluster_of) == {brand: {brand.lower(), *words.split()}}


def test_a_look_alike_in_another_cluster_is_no_variation():
    assert brands.brand_variations(["Samsung"], {"samsung": "0", "same": "1"}) == {"Samsung": {"samsung"}}


def test_a_brand_of_two_words_combines_its_clusters():
    cluster_of = {"sony": "0", "sn": "0", "se": "0", "ericsson": "1", "ericson": "1"}
    found = brands.brand_variations(["Sony Ericsson"], cluster_of)["Sony Ericsson"]
    assert {"sony ericsson", "sony ericson", "sony", "sn", "se"} <= found


def test_one_brand_is_not_a_variation_of_another():
    found = brands.brand_variations(["OnePlus", "Oppo"], {"oneplus": "0", "oppo": "0", "op": "0"})
    assert found["OnePlus"] == {"oneplus", "op"}


def test_words_without_a_metaphone_do_not_sound_alike():
    assert not brands.sounds_alike("华为", "小米")
    assert not brands.sounds_alike("lg4", "LG")


def test_brand_entropy():
    assert brands.brand_entropy({"Samsung": 40}) == 0
    assert brands.brand_entropy({"Samsung": 5, "LG": 5, "HTC": 0}) == 1
    assert brands.brand_entropy({"Samsung": 2, "LG": 1, "HTC": 1}) == 1.5
    assert brands.brand_entropy({}) == 0
