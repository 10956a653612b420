"! The add-in ADDRESS_UPDATE. It only queues keys, since an HTTP call would commit half of SAP's save.
"! This code has not run on an SAP system. Check its names against your release.
CLASS zcl_matcher_address_update DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    INTERFACES if_ex_address_update.

  PRIVATE SECTION.
    CLASS-DATA saved TYPE zcl_matcher_queue=>ty_keys.
ENDCLASS.

CLASS zcl_matcher_address_update IMPLEMENTATION.
  METHOD if_ex_address_update~address1_saved.
    APPEND VALUE #( addr_type = '1' addrnumber = im_address_number ) TO saved.
  ENDMETHOD.

  METHOD if_ex_address_update~address2_saved.
    APPEND VALUE #( addr_type = '2' addrnumber = im_address_number persnumber = im_person_number ) TO saved.
  ENDMETHOD.

  METHOD if_ex_address_update~address3_saved.
    APPEND VALUE #( addr_type = '3' addrnumber = im_address_number persnumber = im_person_number ) TO saved.
  ENDMETHOD.

  METHOD if_ex_address_update~finished.
    zcl_matcher_queue=>add( saved ).
    CLEAR saved.
  ENDMETHOD.
ENDCLASS.
