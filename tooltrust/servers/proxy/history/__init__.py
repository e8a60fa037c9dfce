"""The usage history: each tool's call outcomes, and the choice between equal tools by them."""
