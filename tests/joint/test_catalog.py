import pytest

from byname import BynameError
from byname.products.catalog import Catalog


def test_a_name_column_alone_is_enough(tmp_path):
    (tmp_path / "catalog.csv").write_text("Name\nLand Rover LR4\nPriv\n")
    products = Catalog.read(tmp_path / "catalog.csv").products
    assert [(product.name, product.brand) for product in products] == [
        ("Land Rover LR4", "Land"),
        ("Priv", ""),
    ]


def test_a_name_that_repeats_the_brand_is_not_doubled():
    [product] = Catalog.read([{"brand": "Lumo", "name": "Lumo G5"}]).products
    assert (product.name, product.model) == ("Lumo G5", "G5")


def test_duplicates_are_merged_and_unusable_rows_reported(tmp_path):
    path = tmp_path / "catalog.csv"
    path.write_text('brand,model,model_numbers\nLumo,G5,"A1,1|B2"\nLumo,?,\nLUMO,G-5,C3\n')
    catalog = Catalog.read(path)
    assert [product.numbers for product in catalog.products] == [("A1,1", "B2", "C3")]
    assert catalog.notes == (
        f"{path}:3: left out: no model name",
        f"{path}:4: 'LUMO G-5' repeats line 2; merged",
    )


@pytest.mark.parametrize("content", ["", "brand,model\n", "brand,model\nLumo,\n"])
def test_an_empty_catalog_is_refused(tmp_path, content):
    (tmp_path / "catalog.csv").write_text(content)
    with pytest.raises(BynameError, match=r"catalog\.csv.*no products"):
        Catalog.read(tmp_path / "catalog.csv")


def test_giving_a_row_again_keeps_the_cells_that_it_leaves_empty():
    old = Catalog.read([{"name": "Lumo G5", "id": "007", "aliases": "hammerhead", "year": 2012}])
    [product] = old.updated(Catalog.read([{"name": "Lumo G5", "year": 2013}])).products
    assert (product.id, product.aliases, product.year) == ("007", ("hammerhead",), 2013)
