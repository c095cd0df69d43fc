# A small stack that needs no cloud: two files, and a release number.
terraform {
  required_providers {
    local = { source = "registry.terraform.io/hashicorp/local" }
  }
}

variable "release" {
  default = "1.9.0"
}

resource "terraform_data" "release" {
  input = var.release
}

resource "local_file" "motd" {
  filename = "out/motd"
  content  = "Welcome to the shop\n"
}

resource "local_file" "robots" {
  filename = "out/robots.txt"
  content  = "User-agent: *\n"
}
