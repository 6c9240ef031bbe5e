"""What a person is shown at a review, and what people have said in a cycle."""
