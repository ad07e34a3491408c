"""The places that answers come from: real servers, a build folder, an archive, a preview server."""
