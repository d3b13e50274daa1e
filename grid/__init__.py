"""What will be tested? Studies, transforms, the pair policy and registration."""
