from sources.public.check import public_adapters


def test_each_source_is_described_with_all_its_keys(cli):
    for name, adapter in public_adapters().items():
        code, printed, _ = cli("sources", "list", name)
        assert code == 0
        assert adapter.__doc__.splitlines()[0] in printed
        for key, field in adapter.model_fields.items():
            assert f"  {key}: {'required' if field.is_required() else ''}" in printed


def test_a_misspelt_source_is_named(cli):
    assert "did you mean 'yahoo'?" in cli("sources", "list", "yaho")[2]
