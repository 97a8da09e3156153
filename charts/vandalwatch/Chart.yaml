apiVersion: v2
name: vandalwatch
description: Finds vandal edits, words, accounts and groups on Wikipedia and any other MediaWiki wiki
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"  # For gRPC probes.
keywords: [mediawiki, wikipedia, vandalism]
