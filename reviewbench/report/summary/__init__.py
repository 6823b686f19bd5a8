"""The one page that a lead forwards. It says “reviewer” and “bug”, and needs no other page."""
