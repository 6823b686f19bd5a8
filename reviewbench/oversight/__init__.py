"""What a lead does and sees without a reveal: people, status, the audit log and closing."""
