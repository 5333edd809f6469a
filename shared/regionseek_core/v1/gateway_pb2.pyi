from google.protobuf import empty_pb2 as _empty_pb2
from regionseek_core.v1 import admin_pb2 as _admin_pb2
from regionseek_core.v1 import collections_pb2 as _collections_pb2
from regionseek_core.v1 import events_pb2 as _events_pb2
from regionseek_core.v1 import folders_pb2 as _folders_pb2
from regionseek_core.v1 import images_pb2 as _images_pb2
from regionseek_core.v1 import metadata_pb2 as _metadata_pb2
from regionseek_core.v1 import saved_searches_pb2 as _saved_searches_pb2
from regionseek_core.v1 import search_pb2 as _search_pb2
from regionseek_core.v1 import session_list_pb2 as _session_list_pb2
from google.protobuf import descriptor as _descriptor
from typing import ClassVar as _ClassVar

DESCRIPTOR: _descriptor.FileDescriptor
